"""The one reader of the JSONL, JSON and CSV files that users give to LAV."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from django.utils.translation import gettext as _

from verifier.storage.files.delimited import find_header, read_delimited
from verifier.storage.files.objects import read_objects, starts_as_json
from verifier.storage.files.rows import Problem, Row, RowError, TableError, column_key

MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
MAX_ROWS = 10_000
MAX_UNREADABLE = 200

T = TypeVar("T")


@dataclass(frozen=True)
class Table(Generic[T]):
    rows: list[T]
    problems: list[Problem]  # by line


def read_bytes(path: Path) -> bytes:
    """Enough of a file for `read_table` to read it, or to see that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}.") from None


def name_of(path: Path) -> str:
    """A file system allows names that are not text, and a database does not."""
    return path.name.encode(errors="replace").decode()


def read_table(data: bytes, columns: Sequence[str], convert: Callable[[Row], T]) -> Table[T]:
    """Converts each row, and lists those that are broken or for which `convert` raises RowError.

    `columns` are the names that `convert` asks for, the chief one first; they identify the header.
    Raises TableError unless at least one row is good.
    """
    table = Table[T]([], [])
    unreadable = 0
    for count, entry in enumerate(_entries(_text(data), columns), 1):
        if count > MAX_ROWS:
            raise TableError(_("The file has more than %s rows. Split it.") % f"{MAX_ROWS:,}")
        if isinstance(entry, Problem):
            table.problems.append(entry)
            if (unreadable := unreadable + 1) > MAX_UNREADABLE:
                raise TableError(_("Too many rows are unreadable. %s") % _first(table.problems))
            continue
        try:
            table.rows.append(convert(entry))
        except RowError as error:
            table.problems.append(Problem(entry.line, str(error)))
    if table.problems and not table.rows:
        raise TableError(_("No row can be used. %s") % _first(table.problems))
    if not table.rows:
        raise TableError(_("The file has no rows."))
    return table


def _text(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise TableError(_("The file is larger than %s MB. Split it.") % MAX_MEGABYTES)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TableError(
            _("The file is not UTF-8 text (see line %s). Save it as “CSV UTF-8” or UTF-8 JSONL.")
            % (error.object.count(b"\n", 0, error.start) + 1)
        ) from None


def _entries(text: str, columns: Sequence[str]) -> Iterator[Row | Problem]:
    known = frozenset(map(column_key, columns))
    lines = io.StringIO(text, newline=None).readlines()
    text = "".join(lines)
    if starts_as_json(text) or not text.strip():
        return read_objects(text, known)
    if header := find_header(lines, known):
        return read_delimited(lines, header, known)
    if "\n{" in text:  # JSONL under a title, or with a broken first line
        return read_objects(text, known)
    raise TableError(
        _("No header row was found. The file must be UTF-8 JSONL, or CSV with a “%s” column.")
        % columns[0]
    )


def _first(problems: list[Problem]) -> str:
    return " ".join(map(str, problems[:3]))
