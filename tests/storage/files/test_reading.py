import pytest

from verifier.storage.files import reading
from verifier.storage.files.columns import ID, Role
from verifier.storage.files.problems import TableError
from verifier.storage.files.reading import Sheet, read_bytes

ROLES = [Role("prompt", ""), Role("candidates", "", ("candidate",), ("candidate",)), ID]
CSV = 'prompt,candidate 1,candidate 2\n"Hi, Zoë",yes,"two\nlines"\n你好,a,b\n'
JSONL = (
    '{"prompt": "Hi, Zoë", "candidates": ["yes", "two\\nlines"]}\n'
    '{"prompt": "你好", "candidates": ["a", "b"]}\n'
)
ROWS = [("Hi, Zoë", ["yes", "two\nlines"]), ("你好", ["a", "b"])]


def convert(row):
    if not row.text("prompt"):
        raise row.lack("prompt")
    return row.line, row.text("prompt"), row.texts("candidates")


def read_table(data, **chosen):
    sheet = Sheet(data, ROLES, chosen)
    sheet.require("prompt")
    return sheet.convert(convert)


def read(text, **chosen):
    return read_table(text.encode(), **chosen)


SAME = {
    "csv": CSV,
    "bom": "\ufeff" + CSV,
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "semicolons": 'prompt;candidate 1;candidate 2\nHi, Zoë;yes;"two\nlines"\n你好;a;b',
    "tabs": 'prompt\tcandidate_1\tcandidate_2\nHi, Zoë\tyes\t"two\nlines"\n你好\ta\tb',
    "spaces": ' PROMPT , Candidate A, Candidate B\n"Hi, Zoë", yes , "two\nlines"\n你好, a, b',
    "title": 'Prompt,"pilot; "v2\n\n' + CSV,
    "excel separator line": "sep=,\n" + CSV,
    "empty rows": CSV.replace("你好", "\n  \n,,\n你好") + ",,\n\n",
    "fence": f"```csv\n{CSV}```\n",
    "joined files": CSV.replace("你好", "\ufeffprompt,candidate 1,candidate 2\n你好"),
    "mixed-up columns": 'candidate10,,candidate9,prompt\n"two\nlines",0,yes,"Hi, Zoë"\nb,1,a,你好',
    "unused column": CSV.replace("candidate 2", "candidate 2,candidate 3,"),
    "json cells": 'prompt,candidates\n"Hi, Zoë","[""yes"", ""two\\nlines""]"\n你好,"[""a"",""b""]"',
    "pandas": """,prompt,candidates\n0,"Hi, Zoë","['yes', 'two\\nlines']"\n1,你好,"['a', 'b']\"""",
    "numpy": """prompt,candidates\n"Hi, Zoë","['yes'\n 'two\\nlines']"\n你好,['a' 'b']""",
    "jsonl": JSONL,
    "jsonl with bom and crlf": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "jsonl with capitals": JSONL.replace("prompt", "Prompt "),
    "jsonl with a comment": f"// pilot\n```json\n{JSONL}```",
    "array": "[" + JSONL.replace("\n", ",") + "]",
    "indented array": "[\n " + JSONL.replace('", "c', '",\n  "c').replace("}\n{", "},\n {") + "]\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_reads_the_same_however_it_was_saved(text):
    table = read(text)
    assert [row[1:] for row in table.rows] == ROWS
    assert table.problems == []


@pytest.mark.parametrize(
    ("text", "good", "bad", "cause"),
    [
        ('Title\n\nprompt,candidate\n"a\nb",c\n,d\ne,f', [4, 6], 5, "“prompt” is empty"),
        ("prompt,candidate\na,b, and more\nc,d", [3], 2, "More cells"),
        ('prompt,candidate\na,"b\nc,d\ne,"f"', [3, 4], 2, "quotation mark"),
        ('prompt,candidate\na,"b\nc,d', [3], 2, "quotation mark"),
        ("prompt,candidates\na,\"['b', c]\"\nd,e", [3], 2, "not a JSON list"),
        ("prompt,candidates,candidate 1\na,['b'],c\nd,e,", [3], 2, "both as a list and"),
        ('{"prompt": \n{"prompt": "a"}\n{"prompt": "b"}', [2, 3], 1, "Not valid JSON"),
        ('{"prompt": "a\n{"prompt": "a"}', [2], 1, "Not valid JSON"),
        ('Title\n{"prompt": "a"}', [2], 1, "Not valid JSON"),
        ('{"prompt": "a\u2028b"}\n\n[1]', [1], 3, "JSON object"),
        ('{"prompt": "a"}\n{"prompt": "\\ud83d"}', [1], 2, "half of a character"),
        ('{"prompt": "a"}\n{"prompt": "b", "Prompt": "c"}', [1], 2, "Two columns hold"),
        ('{"prompt": "a"}\n{"prompt": {"b": 1}}', [1], 2, "where text is expected"),
        ('{"prompt": "a"}\n{"prompt": ' + "[" * 100_000, [1], 2, "too large"),
        ('[\n {\n  "prompt": a,\n  "b": 1\n },\n {\n  "prompt": "c"\n }\n]', [6], 2, "Not valid"),
    ],
    ids=range(15),
)
def test_a_bad_row_is_reported_by_line_and_the_rest_are_read(text, good, bad, cause):
    table = read(text)
    assert [row[0] for row in table.rows] == good
    [problem] = table.problems
    assert str(problem).startswith(f"{'Line' if '{' in text else 'Row'} {bad}: ")
    assert cause in str(problem)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no rows"),
        (b"[]", "no rows"),
        (b"prompt,candidates\n", "no rows"),
        (b"name,age\nAda,36", "“prompt” is missing"),
        (b"prompt,candidate,Candidate\na,b,c", "“Candidate” is named twice"),
        (b"prompt,candidates\n,a", "No row can be used. Row 2: “prompt” is empty."),
        (CSV.encode("utf-16"), "not UTF-8"),
        (CSV.encode("utf-16-le"), "UTF-8"),
        (CSV.encode("gb18030"), r"not UTF-8 text \(see line 2\)"),
        (b"prompt\na\n" + b'a,"b\n' * 500, "Too many rows are unreadable. Row 3"),
        (b"prompt\n" + b"a\n" * 10_001, "more than 10,000 rows"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_be_used_gets_its_cause(data, cause):
    with pytest.raises(TableError, match=cause):
        read_table(data)


def test_a_file_over_the_limit_is_refused_rather_than_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 20)
    (tmp_path / "big.csv").write_text("prompt\n" + "a\n" * 20)
    with pytest.raises(TableError, match="larger than"):
        read_table(read_bytes(tmp_path / "big.csv"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(TableError, match=r"gone\.csv: No such file"):
        read_bytes(tmp_path / "gone.csv")


def test_a_blank_between_numbered_columns_keeps_its_place():
    table = read("prompt,candidate 1,candidate 2,candidate 3,candidate 4\nq,a,,c,")
    assert table.rows == [(2, "q", ["a", "", "c"])]


def test_a_bad_row_is_named_by_its_place_in_the_spreadsheet_and_its_id():
    table = read('id,prompt\nq1,"one\n\nmore"\n\nq3,\nq4,a,b')
    assert [str(problem)[:11] for problem in table.problems] == ["Row 4 (q3):", "Row 5 (q4):"]


def test_an_absent_key_is_missing_rather_than_empty():
    table = read('{"prompt": "a"}\n{"id": 7}')
    assert str(table.problems[0]) == "Line 2 (7): “prompt” is missing."


def test_the_user_can_give_any_column_a_role_or_take_one_away():
    table = read("Ask;Prompt;Mine;Candidate 1\nq;p;a;b", ask="prompt", MINE="candidates")
    assert table.rows == [(2, "q", ["b", "a"])]
    assert [(column.role, column.sample) for column in table.columns] == [
        ("prompt", "q"),
        ("unused", "p"),
        ("candidates", "a"),
        ("candidates", "b"),
    ]
    assert read("prompt,candidate\nq,a", candidate="unused").rows == [(2, "q", [])]


@pytest.mark.parametrize(
    ("chosen", "cause"), [({"ask": "prompt"}, "no column “ask”"), ({"prompt": "x"}, "one of")]
)
def test_a_mistyped_column_or_role_is_refused(chosen, cause):
    with pytest.raises(TableError, match=cause):
        read(CSV, **chosen)


def test_a_cell_may_be_longer_than_the_csv_modules_default():
    assert read("prompt\n" + "a" * 200_000).rows == [(2, "a" * 200_000, [])]
