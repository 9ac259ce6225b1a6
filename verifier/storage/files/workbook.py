"""Rows of an .xlsx file, from the sheet that has the most of the wanted columns."""

import io
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any
from zipfile import ZipFile

from verifier.core.i18n import gettext_noop
from verifier.storage.files.grid import HEADER_ROWS, MAX_COLUMNS, Recognize, likeness, records_under
from verifier.storage.files.problems import TableError
from verifier.storage.files.rows import Record

MAX_UNPACKED_MEGABYTES = 100


def is_workbook(data: bytes) -> bool:
    """Also true of the older .xls, and of any other zip file, which then get a fitting refusal."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(data: bytes, recognize: Recognize, most: int) -> Iterator[Record]:
    """Reads no more than `most` rows that hold something."""
    try:
        rows = _best_sheet(data, recognize, most + HEADER_ROWS)
    except TableError:
        raise
    except Exception:  # openpyxl raises whatever its zip and XML readers do
        raise TableError(
            gettext_noop("The workbook cannot be read. Save it as .xlsx, without a password.")
        ) from None
    if not rows:
        return iter(())
    top = max(range(min(len(rows), HEADER_ROWS)), key=lambda at: likeness(rows[at][1], recognize))
    width = max(len(cells) for _number, cells in rows)  # a column need not have a heading
    header = rows[top][1] + [""] * (width - len(rows[top][1]))
    return records_under(header, rows[top + 1 :], recognize)


def _best_sheet(data: bytes, recognize: Recognize, most: int) -> list[tuple[int, list[str]]]:
    from openpyxl import load_workbook

    with ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MEGABYTES * 2**20:
            message = gettext_noop("Unpacked, the workbook is larger than %(size)s MB. Split it.")
            raise TableError(message, {"size": MAX_UNPACKED_MEGABYTES})

    def best_header(sheet: Any) -> tuple[int, int]:
        top = islice(_filled_rows(sheet), HEADER_ROWS)
        return max((likeness(cells, recognize) for _number, cells in top), default=(0, 0))

    with warnings.catch_warnings(action="ignore"):  # about styles and features that it drops
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return list(islice(_filled_rows(max(sheets, key=best_header)), most))


def _filled_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state too few
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row[:MAX_COLUMNS]]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _shown(cell: Any) -> str:
    """Close to what the spreadsheet shows: 25% is stored as 0.25, and a date with a time."""
    from openpyxl.utils.escape import unescape

    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float():
            return f"{100 * value:.15g}%" if "%" in cell.number_format else f"{value:.15g}"
        case datetime() if value.time() == time():
            return str(value.date())
    return unescape(str(value)).encode(errors="replace").decode().replace("\r\n", "\n").strip()
