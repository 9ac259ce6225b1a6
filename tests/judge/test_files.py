import json

import pytest

from judge.files import read_cases
from verifier.storage.files.problems import TableError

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


def test_bad_rows_are_named_by_row_and_column():
    text = "user,c1,c2,tau\n,a,b,\nhi,,b,\nhi,,,\nhi,a,b,60\nhi,a,,\n"
    table = read_cases(text.encode(), 0.6)
    assert [str(problem) for problem in table.problems] == [
        "Row 2: “user” is empty.",
        "Row 3: Reply 1 is blank.",
        "Row 4: “candidates” is empty.",
        "Row 5: “tau” must be a number from 0 to 1.",
    ]
    assert [(case.line, case.tau) for case in table.rows] == [(6, 0.6)]


@pytest.mark.parametrize(
    "header",
    [
        "Reply 1,Reply 2 (edited),Candidate 3 (GPT),Reply 1 score",
        "Response (Claude),Response (GPT),Response (mine),Notes",
        "reply_a,reply_b - draft,reply_c_gpt,reply_c_model",
    ],
)
def test_a_reply_is_judged_whatever_note_its_heading_has(header):
    table = read_cases(f"User,{header}\nHi,a,b,c,5".encode(), 0.6)
    assert [entry.text for entry in table.rows[0].entries] == ["a", "b", "c"]
    assert [column.role for column in table.columns] == ["user", *["candidates"] * 3, "unused"]


@pytest.mark.parametrize("reply", ["[softly] I am here", "[sighs, looks away]"])
def test_a_reply_may_open_with_a_bracket(reply):
    [case] = read_cases(f'user,reply\nHi,"{reply}"'.encode(), 0.6).rows
    assert case.entries[0].text == reply


def test_a_file_without_the_columns_says_which_it_needs():
    with pytest.raises(TableError, match="“user” is missing"):
        read_cases(b"name,age\nx,3\n", 0.6)
