import csv
import io
import json
import uuid

import pytest

from tests.storage.history.records import finished, store
from tests.support.provider import BEST_ANSWER
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.conversation import Conversation, ToolCall, Turn
from verifier.storage.files.jsonl import json_lines
from verifier.storage.files.spreadsheet import csv_line
from verifier.storage.history import exports
from verifier.storage.history.exports import FORMATS
from verifier.storage.history.rows import load_runs


@pytest.fixture
def session(lav):
    """Holds a tournament, and then a request that passed through."""
    name = uuid.uuid4().hex
    lav.chat('=SUM(1), "汉字"\u2028\nnext', {"X-LAV-Session": name})
    lav.chat("Hi", {"X-LAV-Session": name}, temperature=0)
    lav.http.get("/api/runs")  # waits for the recorder
    return name


def test_jsonl_streams_each_matching_run_as_the_api_gives_it(lav, session):
    response = lav.http.get("/runs/export/", params={"session": session})
    assert response.headers["transfer-encoding"] == "chunked"
    assert "lav-runs.jsonl" in response.headers["content-disposition"]
    runs = [json.loads(line) for line in response.text.splitlines()]
    assert [run["outcome"] for run in runs] == ["passthrough", "selected"]
    assert runs == [lav.run(run["id"]) for run in runs]


def test_csv_has_a_row_for_each_run(lav, session):
    data = lav.http.get("/runs/export/", params={"session": session, "format": "csv"}).content
    assert data.startswith(b"\xef\xbb\xbf")
    passed, judged = csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert judged["prompt"] == '\'=SUM(1), "汉字"\u2028\nnext'
    assert (judged["answer"], judged["candidates"]) == (BEST_ANSWER, "3")
    assert (passed["reason"], passed["prompt"]) == ("temperature_zero", "")


def test_an_unknown_format_is_refused(lav):
    response = lav.http.get("/runs/export/?format=xls")
    assert response.status_code == 400 and "Must be one of: jsonl" in response.text


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_with_no_rows_says_why(lav, name):
    query = {"format": name, "session": "unseen"}
    page = lav.http.get("/runs/export/", params=query, headers={"Accept": "text/html"})
    assert "nothing to export" in page.text and "content-disposition" not in page.headers
    assert lav.http.get("/runs/export/", params=query).content == FORMATS[name].header


def test_the_command_says_when_there_are_no_rows(lav):
    done = lav.command("export", "--session", "unseen")
    assert (done.returncode, done.stdout) == (0, "") and "nothing to export" in done.stderr


@pytest.mark.parametrize(
    "large",
    [
        lambda text: finished(text),
        lambda text: finished("Which?", [text, "Two."]),
        lambda text: finished(Conversation((Turn("user", "Look", images=(text,)),))),
        lambda text: finished(Conversation((Turn("user", "Go"),), system=text)),
    ],
    ids=["prompt", "answer", "image", "system"],
)
@pytest.mark.parametrize(("size", "loads"), [(10, [3]), (5000, [1, 1, 1])])
def test_large_runs_are_loaded_one_at_a_time(db, monkeypatch, large, size, loads):
    records = [large(letter * size) for letter in "abc"]
    store(*records)
    seen = []
    monkeypatch.setattr(exports, "CHARACTERS_AT_ONCE", 10_000)
    monkeypatch.setattr(exports, "load_runs", lambda ids: seen.append(len(ids)) or load_runs(ids))
    assert list(exports._records([record.id for record in records])) == records
    assert seen == loads


@pytest.mark.parametrize("name", FORMATS)
def test_tool_arguments_are_readable_in_every_export(name):
    calls = (ToolCall("1", "weather", r'{"city": "\u676d\u5dde"}'),)
    turns = (Turn("assistant", tool_calls=calls), Turn("user", "Again"))
    record = finished(Conversation(turns), user_pick=0)
    record.candidates[0].tool_calls = calls
    exported = b"".join(FORMATS[name].write(record, PriceTable({}))).decode()
    assert "杭州" in exported and "u676d" not in exported


def test_the_command_writes_what_the_page_does(lav, session, tmp_path):
    query = {"session": session, "q": "汉字"}
    done = lav.command("export", "--session", session, "--search", "汉字")
    assert done.stdout == lav.http.get("/runs/export/", params=query).text != ""
    lav.command("export", "--session", session, "-q", "汉字", "-o", tmp_path / "runs.CSV")
    page = lav.http.get("/runs/export/", params=query | {"format": "csv"})
    assert (tmp_path / "runs.CSV").read_bytes() == page.content


def test_a_bad_filter_leaves_the_commands_file_alone(lav, tmp_path):
    (tmp_path / "kept").write_text("kept")
    done = lav.command("export", "--since", "soon", "-o", tmp_path / "kept")
    assert done.returncode == 1
    assert "since: Must be a date" in done.stderr
    assert (tmp_path / "kept").read_text() == "kept"


@pytest.mark.parametrize("text", ["=1+1", "+1", "- a list", "@x", "\tx", "\rx", " \n=1", "＝1"])
def test_text_that_a_spreadsheet_would_run_is_marked_as_text(text):
    assert csv_line([text, -1, "a=b"]) == f'"\'{text}",-1,"a=b"\r\n'


def test_a_cell_fits_in_a_spreadsheet():
    (cell,) = next(csv.reader([csv_line(["x" + "😀" * 20_000])]))
    assert len(cell.encode("utf-16-le")) // 2 < 32_767
    assert cell.endswith("😀 […]")


def test_a_json_line_holds_no_line_break_or_terminal_control():
    text = "汉 \x1b\x7f\x85\x9b\u2028\u2029\\"
    line = json_lines([text]).decode()
    assert line.removesuffix("\n").isprintable()
    assert json.loads(line) == text
