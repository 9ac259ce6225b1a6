"""Rows of CSV, whatever separates the cells and whatever stands above the header."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from verifier.storage.files.grid import HEADER_ROWS, Recognize, likeness, records_under
from verifier.storage.files.rows import Record

SEPARATORS = ",;\t|"
_HEADER_LENGTH = 20_000

csv.field_size_limit(2**31 - 1)  # the default is less than one long answer


class Header(NamedTuple):
    likeness: tuple[int, int]
    line: int
    separator: str
    cells: list[str]


def find_header(lines: list[str], recognize: Recognize) -> Header:
    """The line and separator that look most like a header; the first, on a tie."""

    def header(number: int, separator: str) -> Header:
        line = lines[number - 1][:_HEADER_LENGTH]
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        while cells and not cells[-1].strip():
            cells.pop()
        return Header(likeness(cells, recognize), number, separator, cells)

    numbers = range(1, min(len(lines), HEADER_ROWS) + 1)
    headers = (header(number, separator) for number in numbers for separator in SEPARATORS)
    return max(headers, key=lambda header: header.likeness)


def read_delimited(lines: list[str], header: Header, recognize: Recognize) -> Iterator[Record]:
    top = (line for line in lines[: header.line] if not line.startswith("sep="))  # Excel hides it
    above = sum(1 for _row in csv.reader(top, delimiter=header.separator))
    return records_under(header.cells, enumerate(_rows(lines, header), above + 1), recognize)


def _rows(lines: list[str], header: Header) -> Iterator[list[str] | None]:
    """None for one whose quotes are broken."""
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
                yield [cell.strip() for cell in cells]
                done = start + reader.line_num
        except csv.Error:
            # An open quote swallows the rows after it, so read again from the next line.
            done += 1
            yield None
