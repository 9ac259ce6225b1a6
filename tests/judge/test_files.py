import json

import pytest

from judge.files import read_cases
from verifier.storage.files.rows import TableError

CASE = {"user": "我还好, really", "candidates": ["One", "Two"], "tau": 0.5}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CASE),
        json.dumps([CASE], indent=2),
        'user,candidate 1,candidate 2,tau\n"我还好, really",One,Two,0.5\n',
        "\ufeffUser;C1;C2;C3;τ\r\n\r\n我还好, really;One;Two;;0,5\r\n;;;;\r\n",
        "My cases\n\nUser Message\tReply A\tReply B\tTAU\n我还好, really\tOne\tTwo\t.5",
        ",user,candidates,tau\n0,\"我还好, really\",\"['One', 'Two']\",0.5",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    table = read_cases(text.encode(), 0.6)
    [case] = table.rows
    assert (case.user, case.tau, table.problems) == (CASE["user"], 0.5, [])
    assert [entry.text for entry in case.entries] == CASE["candidates"]


def test_bad_rows_are_named_by_line_and_column():
    text = "user,c1,c2,tau\n,a,b,\nhi,,b,\nhi,,,\nhi,a,b,60\nhi,a,,\n"
    table = read_cases(text.encode(), 0.6)
    assert [str(problem) for problem in table.problems] == [
        "Line 2: user: Must not be blank.",
        "Line 3: candidate 1: Must not be blank.",
        "Line 4: candidates: Give 1 to 4 candidates.",
        "Line 5: tau: Must be a number from 0 to 1.",
    ]
    assert [(case.line, case.tau) for case in table.rows] == [(6, 0.6)]


def test_a_file_without_the_columns_says_which_it_needs():
    with pytest.raises(TableError, match="user"):
        read_cases(b"name,age\nx,3\n", 0.6)
