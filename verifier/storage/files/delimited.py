"""Rows of CSV, whatever separates the cells and whatever stands above the header."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from django.utils.translation import gettext as _

from verifier.storage.files.rows import (
    Problem,
    Row,
    RowError,
    TableError,
    column_key,
    refuse_repeats,
    stem,
)

SEPARATORS = ",;\t|"
HEADER_LINES = 50  # how far down the header may be
_HEADER_LENGTH = 20_000

csv.field_size_limit(2**31 - 1)  # the default is less than one long answer


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    keys: list[str]


def find_header(lines: list[str], known: frozenset[str]) -> Header | None:
    """The line and separator that give the most `known` column names; the first, on a tie."""
    best, most = None, 0
    for number, line in enumerate(lines[:HEADER_LINES], 1):
        for separator in SEPARATORS:
            cells = csv.reader([line[:_HEADER_LENGTH]], delimiter=separator, skipinitialspace=True)
            keys = _keys(next(cells, []))
            count = len({key for key in keys if stem(key) in known})
            if count > most:
                best, most = Header(number, separator, keys), count
    return best


def read_delimited(
    lines: list[str], header: Header, known: frozenset[str]
) -> Iterator[Row | Problem]:
    try:
        refuse_repeats(header.keys, known)
    except RowError as error:
        raise TableError(str(Problem(header.line, str(error)))) from None
    for line, cells in _records(lines, header):
        if cells is None:
            yield Problem(line, _("A quotation mark in this row is not closed, or not doubled."))
        elif any(cells[len(header.keys) :]):
            yield Problem(
                line,
                _("More cells than the header has. Put quotes around text that holds “%s”.")
                % header.separator.replace("\t", "\\t"),
            )
        elif any(cells) and not _is_decoration(cells, header):
            yield Row(line, dict(zip(header.keys, cells, strict=False)))


def _keys(cells: list[str]) -> list[str]:
    keys = [column_key(cell) for cell in cells]
    while keys and not keys[-1]:
        keys.pop()
    return keys


def _is_decoration(cells: list[str], header: Header) -> bool:
    """The end of a Markdown fence, or the header again where files were joined."""
    if cells == ["```"]:
        return True
    return sum(map(len, cells)) < _HEADER_LENGTH and _keys(cells) == header.keys


def _records(lines: list[str], header: Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each record with its first line; None for one whose quotes are broken."""
    done = header.line
    while done < len(lines):
        start = done
        reader = csv.reader(
            islice(lines, start, None),
            delimiter=header.separator,
            skipinitialspace=True,
            strict=True,
        )
        try:
            for cells in reader:
                yield done + 1, [cell.strip() for cell in cells]
                done = start + reader.line_num
        except csv.Error:
            # An open quote swallows the rows after it, so read again from the next line.
            done += 1
            yield done, None
