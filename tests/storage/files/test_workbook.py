import io
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from tests.storage.files.test_reading import ROWS, read_table
from verifier.storage.files import workbook
from verifier.storage.files.problems import TableError


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def book_of(*rows):
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Cases")
    for row in rows:
        sheet.append(row)
    return book


def test_the_sheet_with_the_columns_is_read_and_its_rows_keep_their_numbers():
    header = ["Prompt", "Candidate 1", "Candidate 2", "id"]
    rows = [[prompt, *candidates] for prompt, candidates in ROWS]
    table = read_table(saved(book_of(["Pilot"], [], header, *rows, [], [None, "a", "b", 7])))
    assert table.rows == [(4, *ROWS[0]), (5, *ROWS[1])]
    assert list(map(str, table.problems)) == ["Row 7 (7): “prompt” is empty."]


def test_cells_are_read_as_they_are_shown():
    header = ["prompt", *(f"candidate {n}" for n in range(5))]
    book = book_of(header, ["q", 0.25, 0.1 + 0.2, 12.0, True, datetime(2026, 3, 1)])
    book["Cases"]["B2"].number_format = "0%"
    assert read_table(saved(book)).rows[0][2] == ["25%", "0.3", "12", "true", "2026-03-01"]


def test_another_kind_of_zip_or_a_damaged_workbook_is_refused():
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", "<a/>")
    for data in (file.getvalue(), saved(book_of())[:-99], b"\xd0\xcf\x11\xe0 an old .xls"):
        with pytest.raises(TableError, match=r"Save it as \.xlsx"):
            read_table(data)


def test_a_workbook_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_MEGABYTES", 0)
    with pytest.raises(TableError, match="Unpacked"):
        read_table(saved(book_of(["prompt"], ["q"])))
