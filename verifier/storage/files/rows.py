"""A row of a user's file, and its values however they were spelled."""

import ast
import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec
from django.utils.translation import gettext as _

from verifier.core.errors import LavError

_LETTER_SUFFIX = re.compile(r"(?<=\w)[\s_.-]+([a-p])$")


class TableError(LavError):
    """The file as a whole cannot be read."""

    status = 400
    code = "unreadable_file"


class RowError(LavError):
    """One row cannot be used. The others still can."""

    status = 400
    code = "bad_row"


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    message: str

    def __str__(self) -> str:
        return _("Line %(line)s: %(message)s") % vars(self)


def column_key(name: str) -> str:
    """The same for `Candidate 1`, `candidate_1` and `candidate A`."""
    name = unicodedata.normalize("NFKC", name).casefold().strip()
    name = _LETTER_SUFFIX.sub(lambda letter: str(ord(letter[1]) - ord("a") + 1), name)
    return re.sub(r"[\W_]+", "", name)


def stem(key: str) -> str:
    return key.rstrip("0123456789")


def refuse_repeats(keys: Iterable[str], known: frozenset[str]) -> None:
    seen: set[str] = set()
    for key in keys:
        if key in seen and stem(key) in known:
            raise RowError(_("“%s” is named twice. Remove one, or number them.") % key)
        seen.add(key)


@dataclass(frozen=True)
class Row:
    """Each method takes a column's name and then any other names that it may go by."""

    line: int  # where the row starts, from 1
    cells: dict[str, object]  # by `column_key`; text from CSV, any value from JSON

    def value(self, *names: str) -> object:
        """None where the column is absent or blank."""
        values = (self.cells.get(column_key(name)) for name in names)
        return next((value for value in values if not _is_blank(value)), None)

    def text(self, *names: str) -> str:
        """Blank where the column is absent."""
        return _as_text(self.value(*names), names[0])

    def numbered(self, *names: str) -> dict[int, object]:
        """The cells of columns such as `candidate 1`, by their number and in its order."""
        for name in map(column_key, names):
            found = {
                int(key[len(name) :]): value
                for key, value in self.cells.items()
                if stem(key) == name and 0 < len(key) - len(name) < 4
            }
            if found:
                return dict(sorted(found.items()))
        return {}

    def items(self, *names: str) -> list[object]:
        """A list held in one cell or in numbered columns. Any other value is a list of one.

        Blank columns at the end are left out; one between others keeps its place.
        """
        value, columns = self.value(*names), list(self.numbered(*names).values())
        while columns and _is_blank(columns[-1]):
            columns.pop()
        if value is None:
            return columns
        if columns:
            raise RowError(_("“%s” is given both alone and in numbered columns.") % names[0])
        if isinstance(value, str) and value.lstrip().startswith("["):
            value = list_in(value)
            if value is None:
                raise RowError(_("“%s” starts with [ but is not a JSON list.") % names[0])
        return value if isinstance(value, list) else [value]

    def texts(self, *names: str) -> list[str]:
        return [_as_text(item, names[0]) for item in self.items(*names)]


def list_in(cell: str) -> list[object] | None:
    """The list that a cell spells in JSON, or as Python prints it, which is what pandas saves."""
    try:
        value = json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        value = _printed_list(cell)
    return value if isinstance(value, list) and is_storable(value) else None


def is_storable(value: object) -> bool:
    """JSON can spell half of a surrogate pair, which no database or provider takes."""
    try:
        msgspec.json.encode(value)
    except (UnicodeError, TypeError, RecursionError):
        return False
    return True


def _printed_list(cell: str) -> object:
    try:
        value = ast.literal_eval(cell.strip())
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    # NumPy prints ['a' 'b'], which Python would read as one item.
    return value if "".join(repr(value).split()) == "".join(cell.split()) else None


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _as_text(value: object, name: str) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    if value is None:
        return ""
    raise RowError(_("“%s” holds a list or an object where text is expected.") % name)
