"""What the columns of an evaluation file can be for."""

from dataclasses import replace

from django.utils.translation import gettext_lazy as _

from verifier.core.answers.numbers import as_number
from verifier.evaluation.reading.choices import read_choices
from verifier.storage.files.columns import ID, Role, Use, column_key
from verifier.storage.files.problems import RowError
from verifier.storage.files.reading import Sheet
from verifier.storage.files.rows import Row, is_blank

ROLES = (
    Role(
        "prompt",
        _("Prompt, or a part of it"),
        (
            *("messages", "question", "input", "problem", "instruction", "query", "问题", "题目"),
            *("body", "context", "passage", "story"),
        ),
    ),
    Role("system", _("System prompt"), ("system prompt", "system message")),
    Role("choices", _("Choices to show"), ("options", "endings", "选项"), ("choice", "option", "")),
    Role(
        "candidates",
        _("Candidate"),
        ("candidate", "responses", "replies", "outputs", "completions"),
        (
            "candidate",
            "response",
            "reply",
            "output",
            "completion",
            "answer",
            "候选",
            "回答",
            "回复",
        ),
    ),
    Role("chosen", _("Better candidate"), ("chosen response", "response chosen")),
    Role("rejected", _("Worse candidate"), ("rejected response", "response rejected")),
    Role(
        "correct",
        _("Which candidates are right"),
        ("is correct", "label", "winner", "preferred", "preference", "better", "best"),
        ("correct", "label"),
    ),
    Role(
        "answer",
        _("Right answer"),
        (
            *("answers", "expected", "ideal", "correct answer", "final answer", "answer key"),
            *("expected answer", "expected output", "ground truth", "gold", "target", "reference"),
            *("答案", "正确答案", "solution", "output"),
        ),
    ),
    Role("from-0", _("Number of the right one, from 0"), ("answer index",)),
    Role("from-1", _("Number of the right one, from 1")),
    Role("tools", _("Tools")),
    ID,
)

_LAST = 100  # a rank after every name's


def settle_roles(sheet: Sheet) -> None:
    """Decides what a name cannot: a `label` may hold flags, an answer or a candidate's number."""
    for name, use in list(sheet.uses.items()):
        if use.is_chosen or use.number is not None or use.role not in ("correct", "answer"):
            continue
        if use.role == "correct" and (sheet.has("choices") or not sheet.has("candidates")):
            is_flags = use.rank == 0 and sheet.has("candidates")
            use = use if is_flags else Use("answer", _LAST)
        elif use.role == "correct" and use.rank > 1 and _has_answers(sheet):
            del sheet.uses[name]
            continue
        listed = "choices" if use.role == "answer" else "candidates"
        first = _first_number(sheet, name, listed) if sheet.has(listed) else None
        sheet.uses[name] = use if first is None else replace(use, role=f"from-{first}")


def whole_number(cell: object) -> int | None:
    number = as_number(str(cell))
    return int(number) if number is not None and number.denominator == 1 else None


def _has_answers(sheet: Sheet) -> bool:
    """`output` is too vague a name to displace a `label`."""
    return any(u.role == "answer" and column_key(n) != "output" for n, u in sheet.uses.items())


def _first_number(sheet: Sheet, name: str, listed: str) -> int | None:
    """0 or 1, where the column holds places in a list and the file shows how it counts."""
    rows = [row for row in sheet.rows() if not is_blank(row.cells.get(name))]
    cells = [row.cells[name] for row in rows]
    numbers = list(map(whole_number, cells))
    lists = [_items(row, listed) for row in rows]
    if 2 * numbers.count(None) >= len(numbers):
        return None
    if all(cell in items for cell, items in zip(cells, lists, strict=True)):
        return None  # it quotes the right one
    if any(items and n == len(items) for n, items in zip(numbers, lists, strict=True)):
        return 1
    if column_key(name) == "correct" and set(numbers) <= {0, 1, None}:
        return None  # these could be flags
    if 0 in numbers:
        return 0
    uses = [use for use in sheet.uses.values() if use.role == listed]
    if numbered := [u.number for u in uses if u.number is not None and not u.lettered]:
        return min(*numbered, 1)
    is_array_index = all(u.number is None for u in uses) and not isinstance(cells[0], str)
    return 0 if is_array_index else None


def _items(row: Row, role: str) -> list[object]:
    try:
        return list(read_choices(row).values()) if role == "choices" else row.items(role)
    except RowError:
        return []
