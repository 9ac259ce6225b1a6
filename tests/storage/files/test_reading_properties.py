import csv
import io
import json
from contextlib import suppress

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from tests.storage.files.test_reading import CSV, JSONL, read_table
from verifier.storage.files.problems import TableError

AWKWARD = st.sampled_from([*",;\t|\"'\n{}[]\\ #\u2028\x85\0", "```", "你", "🎨", "null"])
TEXTS = st.lists(AWKWARD | st.sampled_from("abc"), max_size=8).map(lambda p: f"q{''.join(p)}z")
ROWS = st.lists(st.tuples(TEXTS, st.lists(TEXTS, min_size=1, max_size=3)), min_size=1, max_size=5)
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig"])
repeatable = settings(max_examples=200, deadline=None, database=None)


@seed(1)
@repeatable
@given(
    rows=ROWS,
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    spell=st.sampled_from([str, str.upper, " {} ".format, lambda name: name.replace(" ", "_")]),
    list_cell=st.sampled_from([None, json.dumps, repr]),
    title=st.sampled_from(["", "My prompts\n\n", "Exported:,today\n"]),
    gap=st.sampled_from(["", "\n"]),
    ending=ENDINGS,
    encoding=ENCODINGS,
)
def test_any_csv_comes_back_with_its_row_numbers(
    rows, separator, quoting, spell, list_cell, title, gap, ending, encoding
):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator="\n")
    file.write(title)
    names = ["candidates"] if list_cell else [f"candidate {n}" for n in (1, 2, 3)]
    writer.writerow(map(spell, ["prompt", *names]))
    expected = []
    for place, (prompt, candidates) in enumerate(rows):
        expected.append((title.count("\n") + 2 + place * (1 + len(gap)), prompt, candidates))
        writer.writerow([prompt, *([list_cell(candidates)] if list_cell else candidates)])
        file.write(gap)
    table = read_table(file.getvalue().replace("\n", ending).encode(encoding))
    assert (table.rows, table.problems) == (expected, [])


@seed(2)
@repeatable
@given(ROWS, st.booleans(), st.sampled_from([None, 2]), st.booleans(), ENDINGS, ENCODINGS)
def test_any_json_comes_back(rows, as_array, indent, escaped, ending, encoding):
    objects = [{"prompt": prompt, "candidates": candidates} for prompt, candidates in rows]
    values = [objects] if as_array else objects
    text = ending.join(json.dumps(value, indent=indent, ensure_ascii=escaped) for value in values)
    table = read_table(text.encode(encoding))
    assert ([row[1:] for row in table.rows], table.problems) == (rows, [])


@seed(3)
@repeatable
@given(ROWS, st.data())
def test_a_jsonl_line_that_was_cut_short_costs_only_itself(rows, data):
    lines = [json.dumps({"prompt": prompt, "candidates": others}) for prompt, others in rows]
    place = data.draw(st.integers(0, len(lines)))
    lines.insert(place, lines[0][: data.draw(st.integers(1, len(lines[0]) - 1))])
    table = read_table("\n".join(lines).encode())
    assert [row[1:] for row in table.rows] == rows
    assert [problem.line for problem in table.problems] == [place + 1]


@seed(4)
@repeatable
@given(st.sampled_from([CSV, JSONL]), st.lists(st.tuples(st.integers(0, 100), AWKWARD)))
def test_a_damaged_file_gives_rows_on_real_lines_or_a_message(text, damage):
    for place, piece in damage:
        text = text[:place] + piece + text[place + 1 :]
    with suppress(TableError):
        table = read_table(text.encode())
        lines = [row[0] for row in table.rows] + [problem.line for problem in table.problems]
        assert 1 <= min(lines) <= max(lines) <= text.count("\n") + 1
