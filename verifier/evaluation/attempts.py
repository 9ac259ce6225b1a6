"""Reads a folder of labelled attempts: a folder for each task, and a JSON file for each attempt."""

from collections import defaultdict
from pathlib import Path

from django.utils.translation import gettext as _
from msgspec.structs import replace

from verifier.core.answers.numbers import as_number
from verifier.core.attempts.attempt import Attempt
from verifier.core.attempts.ranking import task_of
from verifier.core.attempts.reading import read_attempt
from verifier.core.errors import InvalidRequest
from verifier.core.i18n import gettext_noop
from verifier.core.settings.groups import MAX_CANDIDATES
from verifier.core.wire.codec import decode
from verifier.core.wire.conversation import Conversation
from verifier.evaluation.examples import Example, numbered
from verifier.storage.files.problems import Problem, RowError, TableError
from verifier.storage.files.reading import Table, name_of


def read_folder(folder: Path) -> Table[Example]:
    """A row for each task, in the order of their names."""
    tasks = defaultdict(list)
    for file in sorted(folder.resolve().rglob("*.json")):
        if not any(part.startswith(".") for part in file.relative_to(folder.resolve()).parts):
            tasks[file.parent].append(file)
    examples, problems = [], []
    for number, (task, files) in enumerate(tasks.items(), 1):
        try:
            examples.append(_example(number, name_of(task), files))
        except RowError as error:
            problems.append(Problem(number, error.failure, name_of(task), "row"))
    if not examples:
        advice = _("Give a folder with a folder for each task, and a JSON file for each attempt.")
        raise TableError(detail=" ".join([advice, *map(str, problems[:3])]))
    return Table(numbered(examples), problems, [], "row")


def _example(number: int, name: str, files: list[Path]) -> Example:
    if not 2 <= len(files) <= MAX_CANDIDATES:
        message = gettext_noop("Needs 2 to %(most)s attempts; has %(count)s.")
        raise RowError(message, {"most": MAX_CANDIDATES, "count": len(files)})
    attempts, correct = zip(*map(_labelled, files), strict=True)
    try:
        conversation = Conversation.of(task_of(attempts, None))
    except InvalidRequest:
        raise RowError(gettext_noop("No attempt states the task.")) from None
    return Example(
        line=number, name=name, conversation=conversation, attempts=attempts, correct=correct
    )


def _labelled(file: Path) -> tuple[Attempt, bool]:
    """The label is taken out before the attempt is read."""
    values = {"text": name_of(file)}
    try:
        document = decode(file.read_text("utf-8-sig", errors="replace"))
        reward = document.pop("reward", None) if isinstance(document, dict) else None
        attempt = read_attempt(document, name_of(file))
    except (OSError, ValueError, InvalidRequest) as error:
        message = gettext_noop("“%(text)s” cannot be read.")
        raise RowError(message, values, detail=str(error)) from None
    score = reward if isinstance(reward, bool) else as_number(str(reward))
    if score not in (0, 1):
        raise RowError(gettext_noop("“%(text)s” needs a “reward” of 1 or 0."), values)
    return replace(attempt, name=name_of(file)), score == 1
