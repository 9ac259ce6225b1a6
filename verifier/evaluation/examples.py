"""The rows of an evaluation file."""

import hashlib
from collections import Counter

import msgspec
from django.utils.translation import gettext as _
from msgspec import Struct
from msgspec.structs import replace

from verifier.core.errors import InvalidRequest
from verifier.core.settings.groups import MAX_CANDIDATES
from verifier.core.wire.chat.conversation import read_conversation
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.reply import Reply
from verifier.evaluation.answers import Match
from verifier.evaluation.correct_column import read_labels
from verifier.evaluation.expected import ANSWER, check_answers, has_decimal_comma, read_answers
from verifier.storage.files.reading import Table, read_table
from verifier.storage.files.rows import Row, RowError, list_in

PROMPT = ("prompt", "messages", "question")
CANDIDATES = ("candidates", "candidate")
COLUMNS = (*PROMPT, *CANDIDATES, "correct", *ANSWER, "id", "tools")

_TOTALS = {"total", "totals", "grand total", "sum", "合计", "总计"}


class Example(Struct, frozen=True, kw_only=True):
    line: int
    name: str = ""  # the file's own id for it
    conversation: Conversation
    candidates: tuple[Reply, ...] = ()  # none where LAV is to generate them
    correct: tuple[bool, ...] = ()  # none where `answers` decide
    answers: tuple[str, ...] = ()  # any of them is right
    repeat: int = 0  # how many earlier rows have the same conversation

    @property
    def key(self) -> str:
        """Identifies the question wherever it stands in a file."""
        return digest(self.conversation, self.repeat)


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:32]


def read_examples(data: bytes, match: Match = "auto") -> Table[Example]:
    table = read_table(data, COLUMNS, _example)
    commas = any(has_decimal_comma(answer) for row in table.rows for answer in row.answers)

    def checked(row: Row) -> Example:
        example = _example(row)
        if not example.correct:
            check_answers(example.answers, match, decimal_commas=commas)
        return example

    if not all(example.correct for example in table.rows):
        table = read_table(data, COLUMNS, checked)
    seen: Counter[str] = Counter()
    numbered = []
    for example in table.rows:
        numbered.append(replace(example, repeat=seen[key := example.key]))
        seen[key] += 1
    return Table(numbered, table.problems)


def choose_rows(examples: list[Example], limit: int, sample: int, seed: int) -> list[Example]:
    """A random `sample` of the first `limit`. With one seed, a larger sample holds a smaller."""
    first = examples[: limit or None]
    drawn = sorted(first, key=lambda example: digest("sample", seed, example.key))[: sample or None]
    return sorted(drawn, key=lambda example: example.line)


def _example(row: Row) -> Example:
    conversation = _conversation(row)
    candidates = tuple(map(_candidate, row.items(*CANDIDATES)))
    labels, answers = row.items("correct"), read_answers(row)
    if not candidates and (labels or not answers):
        raise RowError(_("Needs “candidates” and “correct”, or an “answer”."))
    if candidates and not 2 <= len(candidates) <= MAX_CANDIDATES:
        raise RowError(
            _("Needs 2 to %(most)s candidates, as a JSON list or in numbered columns; has %(n)s.")
            % {"most": MAX_CANDIDATES, "n": len(candidates)}
        )
    if not labels and not answers:
        raise RowError(_("Needs “correct” or an “answer” to tell which candidates are right."))
    if not candidates and conversation.task.casefold().rstrip(":") in _TOTALS:
        raise RowError(_("This is a row of totals, not a prompt."))
    return Example(
        line=row.line,
        name=row.text("id")[:100],
        conversation=conversation,
        candidates=candidates,
        correct=read_labels(labels, len(candidates)) if labels else (),
        answers=answers,
    )


def _conversation(row: Row) -> Conversation:
    prompt = row.value(*PROMPT)
    if isinstance(prompt, str) and prompt.startswith("["):
        listed = list_in(prompt)
        if listed and all(isinstance(item, dict) and "role" in item for item in listed):
            prompt = listed
    if not prompt and prompt != 0:
        raise RowError(_("“prompt” is empty."))
    if not isinstance(prompt, list):
        prompt = [{"role": "user", "content": row.text(*PROMPT)}]
    try:
        conversation = read_conversation({"messages": prompt, "tools": row.items("tools")})
    except InvalidRequest as error:
        raise RowError(_("“prompt” must be text or chat messages. %s") % error) from None
    if not conversation.turns:
        raise RowError(_("“prompt” is empty."))
    return conversation


def _candidate(item: object) -> Reply:
    if not isinstance(item, dict):
        text = Row(0, {"candidates": item}).text("candidates")
        if not text:
            raise RowError(_("A candidate is blank."))
        return Reply(text=text)
    try:
        turns = read_conversation({"messages": [item | {"role": "assistant"}]}).turns
    except InvalidRequest:
        turns = ()
    if not turns or not (turns[0].text or turns[0].tool_calls):
        raise RowError(_("A candidate must be text, or a chat message with content or tool calls."))
    calls = turns[0].tool_calls
    return Reply(text=turns[0].text, tool_calls=calls, finish="tool_calls" if calls else "stop")
