"""CSV whose text stays text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

CSV_TYPE = "text/csv; charset=utf-8"
#: Without it, Excel reads the file in the system's code page.
BOM = "\ufeff"
#: Excel starts a new row with whatever goes beyond 32,767 UTF-16 units in a cell.
LONGEST_CELL = 32_000
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(
        _as_text(cell) if isinstance(cell, str) else cell for cell in cells
    )
    return line.getvalue()


def _as_text(cell: str) -> str:
    cell = cell.replace("\0", "\ufffd")
    units = cell.encode("utf-16-le")
    if len(units) > 2 * LONGEST_CELL:
        cell = units[: 2 * LONGEST_CELL].decode("utf-16-le", errors="ignore") + " […]"
    return f"'{cell}" if _FORMULA.match(cell) else cell
