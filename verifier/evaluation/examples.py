"""The rows of an evaluation file, in whichever of the common shapes it has."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from verifier.core.attempts.attempt import Attempt
from verifier.core.i18n import gettext_noop
from verifier.core.settings.groups import MAX_CANDIDATES
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.reply import Reply
from verifier.evaluation.grading.expected import Match, has_decimal_comma, read_expected
from verifier.evaluation.reading.chats import read_candidate, read_pair, read_prompt
from verifier.evaluation.reading.choices import LETTERS, letter_of, listing, read_choices
from verifier.evaluation.reading.correct import flags_for, read_correct, read_place
from verifier.evaluation.reading.roles import ROLES, settle_roles
from verifier.storage.batches.store import digest
from verifier.storage.files.problems import RowError
from verifier.storage.files.reading import Sheet, Table, id_of
from verifier.storage.files.rows import Row, as_text, decoded

_TOTALS = {"total", "totals", "grand total", "sum", "合计", "总计"}


class Example(Struct, frozen=True, kw_only=True):
    line: int
    name: str = ""  # the file's own id for it
    conversation: Conversation
    candidates: tuple[Reply, ...] = ()  # none where LAV is to generate them
    attempts: tuple[Attempt, ...] = ()  # in place of candidates
    correct: tuple[bool, ...] = ()  # none where `answers` decide
    answers: tuple[str, ...] = ()  # any of them is right
    match: Match | None = None  # 0.1.0 had only the plan's
    choices: tuple[str, ...] = ()  # for which `answers` are letters
    repeat: int = 0  # how many earlier rows have the same conversation

    @property
    def size(self) -> int:
        """How many candidates it brings."""
        return len(self.candidates or self.attempts)

    @property
    def key(self) -> str:
        """Identifies the question wherever it stands in a file."""
        return digest(self.conversation, self.repeat)


def read_examples(
    data: bytes, match: Match = "auto", columns: Mapping[str, str] | None = None
) -> Table[Example]:
    """`columns` are the roles that the user chose, by name."""
    sheet = Sheet(data, ROLES, columns or {})
    settle_roles(sheet)
    sheet.require("prompt", "chosen")
    sheet.require("answer", "correct", "chosen", "from-0", "from-1")
    commas = any(
        has_decimal_comma(str(row.cells[name]).strip())
        for row in sheet.rows()
        for name in row.names("answer")
    )
    table = sheet.convert(partial(_example, match=match, decimal_commas=commas))
    return dataclasses.replace(table, rows=numbered(table.rows))


def numbered(examples: Iterable[Example]) -> list[Example]:
    """With `repeat` filled in."""
    seen: Counter[str] = Counter()
    counted = []
    for example in examples:
        counted.append(replace(example, repeat=seen[key := example.key]))
        seen[key] += 1
    return counted


def choose_rows(examples: list[Example], limit: int, sample: int, seed: int) -> list[Example]:
    """A random `sample` of the first `limit`. With one seed, a larger sample holds a smaller."""
    first = examples[: limit or None]
    drawn = sorted(first, key=lambda example: digest("sample", seed, example.key))[: sample or None]
    return sorted(drawn, key=lambda example: example.line)


def _example(row: Row, match: Match, decimal_commas: bool) -> Example:
    choices = read_choices(row)
    pair = read_pair(row)
    candidates = pair or tuple(map(read_candidate, row.items("candidates")))
    conversation = read_prompt(row, listing(choices, generates=not candidates) if choices else "")
    if candidates and not 2 <= len(candidates) <= MAX_CANDIDATES:
        message = gettext_noop(
            "Needs 2 to %(most)s candidates, as a JSON list or in numbered columns; has %(count)s."
        )
        raise RowError(message, {"most": MAX_CANDIDATES, "count": len(candidates)})
    if not candidates and row.filled("correct"):
        raise row.lack("candidates")
    if not candidates and conversation.task.casefold().rstrip(":") in _TOTALS:
        raise RowError(gettext_noop("This is a row of totals, not a prompt."))

    correct = (True, False) if pair else read_correct(row, len(candidates))
    if candidates and not (correct or choices):
        place = read_place(row, len(candidates))
        correct = () if place is None else flags_for(place, len(candidates))
    answers: tuple[str, ...] = ()
    # Labelled candidates need an answer only for the majority vote.
    with suppress(*[RowError] if correct else []):
        if choices:
            answers, match = _letters(row, choices), "auto"
        else:
            answers, match = read_expected(_answers(row), match, decimal_commas=decimal_commas)
    if not (correct or answers):
        raise row.lack("correct" if candidates and not row.names("answer") else "answer")
    return Example(
        line=row.line,
        name=id_of(row),
        conversation=conversation,
        candidates=candidates,
        correct=correct,
        answers=answers,
        match=match,
        choices=tuple(choices.values()),
    )


def _answers(row: Row) -> list[str]:
    """Only a list of texts offers alternatives: "[1, 2]" in a cell is itself the answer."""
    value = row.value("answer")
    listed = decoded(value)
    if isinstance(listed, dict):  # as SQuAD has them
        listed = listed.get("text")
    if isinstance(listed, list) and all(isinstance(item, str) for item in listed):
        return [item.strip() for item in listed if item.strip()]
    text = str(value) if isinstance(value, list) else as_text(value, "answer")
    return [text] if text else []


def _letters(row: Row, choices: Mapping[str, str]) -> tuple[str, ...]:
    if answers := _answers(row):
        return tuple(letter_of(answer, choices) for answer in answers)
    place = read_place(row, len(choices))
    return () if place is None else (LETTERS[place],)
