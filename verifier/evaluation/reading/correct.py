"""Which of a row's candidates are right: a flag for each, or the name or number of one."""

import re

from verifier.core.answers.numbers import as_number
from verifier.core.answers.statements import normalized
from verifier.core.i18n import gettext_noop
from verifier.evaluation.reading.choices import unclear_count
from verifier.evaluation.reading.roles import whole_number
from verifier.storage.files.columns import column_key
from verifier.storage.files.problems import RowError
from verifier.storage.files.rows import Row

# Spreadsheets save their own language's words for true and false.
_TRUE = {"true", "t", "yes", "y", "correct", "right", "wahr", "vrai", "verdadero", "是", "对"}
_FALSE = {"false", "f", "no", "n", "incorrect", "wrong", "falsch", "faux", "falso", "否", "错"}
_LETTERED = re.compile(r"(?:(?:model|response|output|answer|candidate|reply)[\s_]*)?\(?([a-p])\)?")


def read_correct(row: Row, count: int) -> tuple[bool, ...]:
    """Empty where the row has no such column."""
    items = row.items("correct")
    if len(items) == 1:
        label = normalized(str(items[0]))
        if (place := _place_named(label, row)) is not None and place < count:
            return flags_for(place, count)
        if label.isdecimal():
            raise unclear_count(label)
        items = list(re.split(r"\s*[,;|，]\s*|\s+", label.strip("[] ")))
    if items and len(items) != count:
        message = gettext_noop(
            "“correct” must name one candidate, or hold true or false for each of the %(count)s, "
            "but it holds “%(text)s”."
        )
        raise RowError(message, {"count": count, "text": ", ".join(map(str, items))[:40]})
    return tuple(map(_flag, items))


def read_place(row: Row, count: int) -> int | None:
    """Of the right candidate or choice, where a column gives it by number."""
    for first in (0, 1):
        if text := row.text(f"from-{first}"):
            number = whole_number(text)
            if number is None or not 0 <= number - first < count:
                message = gettext_noop("“%(text)s” is not a number from %(first)s to %(last)s.")
                last = first + count - 1
                raise RowError(message, {"text": text[:40], "first": first, "last": last})
            return number - first
    return None


def flags_for(place: int, count: int) -> tuple[bool, ...]:
    return tuple(each == place for each in range(count))


def _place_named(label: str, row: Row) -> int | None:
    """By a letter, as in `B` and `model_b`, or by the name of the candidate's column."""
    if lettered := _LETTERED.fullmatch(label.casefold()):
        return ord(lettered[1]) - ord("a")
    names = [column_key(name) for name in row.item_names("candidates")]
    return names.index(column_key(label)) if column_key(label) in names else None


def _flag(item: object) -> bool:
    word = normalized(str(item)).casefold()
    if word in _TRUE or as_number(word) == 1:
        return True
    if word in _FALSE or as_number(word) == 0:
        return False
    message = gettext_noop("“correct” holds “%(text)s”, which is neither true nor false.")
    raise RowError(message, {"text": str(item)[:40]})
