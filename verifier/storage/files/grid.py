"""Rows under a header, as CSV and .xlsx both have them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.storage.files.columns import column_key
from verifier.storage.files.problems import RowError, TableError
from verifier.storage.files.rows import Record

HEADER_ROWS = 50  # how far down the header may be
MAX_COLUMNS = 500

#: Gives those of a header's names that have a role.
Recognize = Callable[[Sequence[str]], Sequence[str]]


def likeness(cells: Sequence[str], recognize: Recognize) -> tuple[int, int]:
    """Greatest for the header. Where no name is known, that is the first of the fullest rows."""
    names = [cell for cell in map(_name, cells[:MAX_COLUMNS]) if 0 < len(cell) <= 100]
    known = len(set(recognize(names)))
    return known, 0 if known else len(names)


def records_under(
    header: Sequence[str], rows: Iterable[tuple[int, list[str] | None]], recognize: Recognize
) -> Iterator[Record]:
    """`rows` has each row's number and cells, or None for cells whose quotes are broken."""
    names = _names(header, recognize)
    for number, cells in rows:
        if cells is None:
            message = gettext_noop("A quotation mark in this row is not closed, or not doubled.")
            yield Record(number, {}, Failure(RowError.code, message))
        elif any(cells) and not _is_decoration(cells, names):
            message = gettext_noop(
                "More cells than the header has. Put quotes around text that holds the separator."
            )
            failure = Failure(RowError.code, message) if any(cells[len(names) :]) else None
            padded = cells + [""] * (len(names) - len(cells))
            yield Record(number, dict(zip(names, padded, strict=False)), failure)


def _name(cell: str) -> str:
    return " ".join(cell.replace("\ufeff", "").split())


def _names(header: Sequence[str], recognize: Recognize) -> list[str]:
    given = list(map(_name, header[:MAX_COLUMNS]))
    known = set(recognize(given))
    names: list[str] = []
    for place, name in enumerate(given, 1):
        if name in known and column_key(name) in map(column_key, names):
            message = gettext_noop("“%(text)s” is named twice. Remove one, or number them.")
            raise TableError(message, {"text": name})
        names.append(name if name and name not in names else f"{name} #{place}".strip())
    return names


def _is_decoration(cells: list[str], names: list[str]) -> bool:
    """The end of a Markdown fence, or the header again where files were joined."""
    if cells == ["```"]:
        return True
    same = (
        _name(c[:200]).casefold() == n.casefold() for c, n in zip(cells, names, strict=False) if c
    )
    return all(same) and sum(map(bool, cells)) >= min(2, len(names))
