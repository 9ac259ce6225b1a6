"""The one reader of the JSONL, JSON, CSV and .xlsx files that users give to LAV."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from django.utils.translation import gettext as _

from verifier.storage.files.columns import ID, UNUSED, Column, Role, assign, column_key
from verifier.storage.files.delimited import find_header, read_delimited
from verifier.storage.files.grid import MAX_COLUMNS, Recognize
from verifier.storage.files.objects import read_objects, starts_as_json
from verifier.storage.files.problems import Problem, RowError, TableError, Unit
from verifier.storage.files.rows import Record, Row, is_blank
from verifier.storage.files.workbook import is_workbook, read_workbook

MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
MAX_ROWS = 10_000
LIMITS = {"megabytes": MAX_MEGABYTES, "rows": MAX_ROWS}  # for the forms that take a file
MAX_UNREADABLE = 200
SAMPLE_LENGTH = 80

T = TypeVar("T")


@dataclass(frozen=True)
class Table(Generic[T]):
    rows: list[T]
    problems: list[Problem]  # in the file's order
    columns: list[Column]
    unit: Unit


def read_bytes(path: Path) -> bytes:
    """Enough of a file for `Sheet` to read it, or to see that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}.") from None


def name_of(path: Path) -> str:
    """A file system allows names that are not text, and a database does not."""
    return path.name.encode(errors="replace").decode()


class Sheet:
    """A file's rows, and in `uses` what its columns are for. Raises TableError if it has none.

    `chosen` holds the roles that the user gave, by the column's name in any spelling.
    """

    def __init__(self, data: bytes, roles: Sequence[Role], chosen: Mapping[str, str]) -> None:
        wanted = set(map(column_key, chosen)) - {""}

        def recognize(names: Sequence[str]) -> list[str]:
            return [*assign(names, roles, {}), *(n for n in names if column_key(n) in wanted)]

        self.unit, records = _open(data, recognize)
        self._records = self._within_limits(records)
        self._names = list(dict.fromkeys(name for row in self._records for name in row.cells))
        if len(self._names) > MAX_COLUMNS:
            raise TableError(_("The file has more than %s columns.") % MAX_COLUMNS)
        named = {self._named(name): _checked(role, roles) for name, role in chosen.items()}
        self.uses = assign(self._names, roles, named)

    def has(self, role: str) -> bool:
        return any(use.role == role for use in self.uses.values())

    def rows(self) -> Iterator[Row]:
        """To look the file over before converting it."""
        return (Row(r.line, r.cells, self.uses, set()) for r in self._records if not r.failure)

    def require(self, role: str, *alternatives: str) -> None:
        if self._names and not any(map(self.has, (role, *alternatives))):
            message = _("The column “%s” is missing. Name one so, or give one that role.") % role
            raise self._refusal(message, set(self.uses))

    def convert(self, convert: Callable[[Row], T]) -> Table[T]:
        """Lists the rows that are broken, or for which `convert` raises RowError.

        Raises TableError unless at least one row is good.
        """
        read: set[str] = set()
        rows, problems = [], []
        for record in self._records:
            row = Row(record.line, record.cells, self.uses, read)
            try:
                if record.failure:
                    raise RowError.of(record.failure)
                rows.append(convert(row))
            except RowError as error:
                problems.append(Problem(row.line, error.failure, id_of(row), self.unit))
        if not rows:
            raise self._refusal(_("No row can be used. %s") % _first(problems), set(self.uses))
        return Table(rows, problems, self._columns(read), self.unit)

    def _within_limits(self, records: Iterator[Record]) -> list[Record]:
        kept: list[Record] = []
        broken: list[Problem] = []
        for record in records:
            kept.append(record)
            if len(kept) > MAX_ROWS:
                raise TableError(_("The file has more than %s rows. Split it.") % f"{MAX_ROWS:,}")
            if record.failure:
                broken.append(Problem(record.line, record.failure, unit=self.unit))
            if len(broken) > MAX_UNREADABLE:
                raise TableError(_("Too many rows are unreadable. %s") % _first(broken))
        if not kept:
            raise TableError(_("The file has no rows."))
        return kept

    def _named(self, name: str) -> str:
        alike = [each for each in self._names if column_key(each) == column_key(name)]
        if not alike:
            values = {"name": name, "names": ", ".join(self._names)}
            raise TableError(_("The file has no column “%(name)s”. It has: %(names)s.") % values)
        return name if name in alike else alike[0]

    def _columns(self, read: set[str]) -> list[Column]:
        def column(name: str) -> Column:
            use = self.uses.get(name)
            cells = (record.cells.get(name) for record in self._records)
            cell = next((cell for cell in cells if not is_blank(cell)), "")
            text = cell if isinstance(cell, str) else msgspec.json.encode(cell).decode()
            sample = " ".join(text[:SAMPLE_LENGTH].split()) + "…" * (len(text) > SAMPLE_LENGTH)
            role = use.role if use and name in read else UNUSED
            return Column(name, role, sample, is_chosen=bool(use and use.is_chosen))

        return list(map(column, self._names))

    def _refusal(self, message: str, read: set[str]) -> TableError:
        error = TableError(detail=message)
        error.columns = self._columns(read)
        return error


def id_of(row: Row) -> str:
    with suppress(RowError):
        return " ".join(row.text(ID.key)[:100].split())
    return ""


def _checked(role: str, roles: Sequence[Role]) -> str:
    keys = [*(each.key for each in roles), UNUSED]
    if role not in keys:
        raise TableError(_("A column's role must be one of: %s.") % ", ".join(keys))
    return role


def _open(data: bytes, recognize: Recognize) -> tuple[Unit, Iterator[Record]]:
    if len(data) > MAX_BYTES:
        raise TableError(_("The file is larger than %s MB. Split it.") % MAX_MEGABYTES)
    if is_workbook(data):
        return "row", read_workbook(data, recognize, MAX_ROWS + 1)
    lines = io.StringIO(_text(data), newline=None).readlines()
    text = "".join(lines)
    if starts_as_json(text) or not text.strip():
        return "line", read_objects(text)
    header = find_header(lines, recognize)
    if "\n{" in text and not header.likeness[0]:  # JSONL under a title, or with a broken first line
        return "line", read_objects(text)
    return "row", read_delimited(lines, header, recognize)


def _text(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
        bad = data.find(b"\0", 0, 4)  # UTF-16 without a byte-order mark is often valid UTF-8
    except UnicodeDecodeError as error:
        bad = error.start + len(data) - len(error.object)
    if bad >= 0:
        raise TableError(
            _("The file is not UTF-8 text (see line %s). Save it as “CSV UTF-8” or UTF-8 JSONL.")
            % (data.count(b"\n", 0, bad) + 1)
        )
    return text


def _first(problems: list[Problem]) -> str:
    return " ".join(map(str, problems[:3]))
