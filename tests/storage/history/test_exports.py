import csv
import io
import json
import uuid

import pytest

from tests.support.provider import BEST_ANSWER
from verifier.storage.files.jsonl import json_lines
from verifier.storage.files.spreadsheet import csv_line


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
    assert "format" in lav.http.get("/runs/export/?format=xls").json()["error"]["fields"]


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
