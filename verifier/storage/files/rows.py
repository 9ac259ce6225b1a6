"""A row of a user's file, and its values however they were spelled."""

import ast
import json
import re
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.storage.files.columns import Use
from verifier.storage.files.problems import RowError

_OPENS_A_LIST = re.compile(r"\s*\[\s*[\"'{]")  # unlike "[softly] I am here"
_UNQUOTED_LIST = re.compile(r"\s*\[[^\]]*,[^\]]*\]\s*")
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY_LIST = re.compile(rf"\s*\[(?:{_STRING})(?:\s+(?:{_STRING}))*+\]\s*")


class Record(NamedTuple):
    """A row as the file has it: text from a spreadsheet, any value from JSON."""

    line: int
    cells: dict[str, object]  # by the column's name
    failure: Failure | None = None


@dataclass(frozen=True)
class Row:
    """Gives the cells of a role, and notes in `read` each column that it took one from."""

    line: int
    cells: dict[str, object]
    uses: dict[str, Use]
    read: set[str]

    def names(self, role: str) -> list[str]:
        """Its columns that have this role, in the file's order."""
        return [name for name, use in self.uses.items() if use.role == role and name in self.cells]

    def filled(self, role: str) -> list[str]:
        return [name for name in self.names(role) if not is_blank(self.cells[name])]

    def take(self, name: str) -> object:
        self.read.add(name)
        return self.cells[name]

    def lack(self, role: str) -> RowError:
        """The error for a role that has no value."""
        if self.names(role):
            return RowError(gettext_noop("“%(role)s” is empty."), {"role": role})
        return RowError(gettext_noop("“%(role)s” is missing."), {"role": role})

    def value(self, role: str) -> object:
        """From the best-named column that has one. None where all are blank."""
        best = self._best(self.filled(role))
        if any(self.cells[name] != self.cells[best[0]] for name in best):
            message = gettext_noop("Two columns hold “%(role)s”. Mark one of them as unused.")
            raise RowError(message, {"role": role})
        return self.take(best[0]) if best else None

    def text(self, role: str) -> str:
        """Blank where the column is absent."""
        return as_text(self.value(role), role)

    def parts(self, role: str) -> list[str]:
        """The text of each of its columns, unless another repeats it, as a filled template does."""
        texts = {name: as_text(self.cells[name], role) for name in self.filled(role)}
        kept: list[str] = []
        for name, text in texts.items():
            is_quoted = len(text) > 20 and any(text in t != text for t in texts.values())
            if not is_quoted and text not in kept:
                self.read.add(name)
                kept.append(text)
        return kept

    def item_names(self, role: str) -> list[str]:
        """The columns that `items` reads. Blank ones at the end are left out."""
        uses = self.uses
        alone = [n for n in self.filled(role) if uses[n].number is None and not uses[n].is_chosen]
        numbered = [name for name in self.names(role) if uses[name].number is not None]
        numbered.sort(key=lambda name: uses[name].number or 0)
        while numbered and is_blank(self.cells[numbered[-1]]):
            numbered.pop()
        chosen = [name for name in self.filled(role) if uses[name].is_chosen]
        return [*self._best(alone), *numbered, *chosen]

    def items(self, role: str) -> list[object]:
        """A list held in one cell or in several columns. Any other value is a list of one."""
        names = self.item_names(role)
        cells = [self.take(name) for name in names]
        for name, cell in zip(names, cells, strict=True):
            if self.uses[name].number is None and (listed := _listed(cell, name, role)) is not None:
                if len(names) > 1:
                    message = gettext_noop("“%(role)s” is given both as a list and in columns.")
                    raise RowError(message, {"role": role})
                return listed
        return cells

    def texts(self, role: str) -> list[str]:
        return [as_text(item, role) for item in self.items(role)]

    def _best(self, names: list[str]) -> list[str]:
        rank = min((self.uses[name].rank for name in names), default=0)
        return [name for name in names if self.uses[name].rank == rank]


def decoded(cell: object) -> object:
    """The list or object that a cell spells in JSON, or as pandas saves it. Else the cell."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return cell
    try:
        value = json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        value = _printed(cell)
    return value if isinstance(value, list | dict) and is_storable(value) else cell


def is_storable(value: object) -> bool:
    """JSON can spell half of a surrogate pair, which no database or provider takes."""
    try:
        msgspec.json.encode(value)
    except (UnicodeError, TypeError, RecursionError):
        return False
    return True


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_text(value: object, role: str) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    if value is None:
        return ""
    message = gettext_noop("“%(role)s” holds a list or an object where text is expected.")
    raise RowError(message, {"role": role})


def _listed(cell: object, name: str, role: str) -> list[object] | None:
    if isinstance(value := decoded(cell), list):
        return value
    is_plural = name.strip().casefold().endswith("s")
    if isinstance(value, str) and (
        _OPENS_A_LIST.match(value) or (is_plural and _UNQUOTED_LIST.fullmatch(value))
    ):
        message = gettext_noop("“%(role)s” starts with [ but is not a JSON list.")
        raise RowError(message, {"role": role})
    return None


def _printed(cell: str) -> object:
    if _NUMPY_LIST.fullmatch(cell):  # ['a' 'b'], which Python would read as one item
        cell = f"[{', '.join(re.findall(_STRING, cell))}]"
    try:
        value = ast.literal_eval(cell.strip())
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    return value if "".join(repr(value).split()) == "".join(cell.split()) else None
