import json
import signal
import subprocess
import sys
from itertools import pairwise

import pytest

from tests.evaluation.sets import WORKED, jsonl, pairs
from tests.support.provider import Hang, judge_by_quality
from tests.support.server import MANAGE, Lav
from tests.support.small_model import small_model
from tests.support.waiting import until


@pytest.fixture(scope="module")
def _no_server(_provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("eval")
    return Lav(folder, LAV_UPSTREAM_URL=_provider.url, LAV_UPSTREAM_MODEL="gen")


@pytest.fixture
def cli(_no_server, provider):
    return _no_server


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_bytes(jsonl(WORKED) + b"\n{broken")
    return path


def test_json_goes_to_stdout_and_bad_rows_to_stderr(cli, file, provider):
    done = cli.command("eval", file, "--json", "--verifier", "judge")
    report = json.loads(done.stdout)
    assert done.returncode == 0
    assert [report[key] for key in ("pass_at_1", "selected", "oracle")] == pytest.approx(
        [19 / 48, 1 / 2, 3 / 4]
    )
    assert {call.body["model"] for call in provider.calls} == {"judge"}
    assert "Line 5: Not valid JSON" in done.stderr
    assert [problem["line"] for problem in report["bad_rows"]] == [5]


def test_the_table_compares_variants(cli, file):
    done = cli.command("eval", file, "--set", "repeats=1", "--set", "repeats=2", "--limit", 3)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {"3 rows, 1 bad in the file", "pass@1 27.8%", "oracle 66.7%"} <= set(lines)
    assert sum(line.startswith("selected by gen@upstream · repeats") for line in lines) == 2
    assert "cannot tell if selection helps: +5.6 points" in done.stdout


def test_a_verifier_that_gives_no_verdict_fails_the_command(cli, file, provider):
    provider.verifier = "I would rather not say."
    done = cli.command("eval", file, "--verifier", "shy", "--json")
    assert (done.returncode, json.loads(done.stdout)["fallbacks"]) == (1, 4)
    assert "shy@upstream gave no readable verdict" in done.stderr


def test_a_file_in_another_encoding_is_refused_with_the_cause(cli, file):
    file.write_text("prompt,answer\nCafé?,oui", encoding="cp1252")
    done = cli.command("eval", file)
    assert (done.returncode, done.stdout) == (1, "")
    assert "not UTF-8 text (see line 2)" in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_resumes_where_it_was(cli, file, provider, ending):
    file.write_bytes(jsonl(pairs(3)))
    provider.verifier = lambda c: Hang() if "Question 2" in c.prompt else judge_by_quality(c)
    arguments = ["eval", file, "--verifier", ending.name, "--concurrency", "1", "--json"]
    with subprocess.Popen([sys.executable, MANAGE, *arguments], env=cli.env) as process:
        try:
            until(lambda: any("Question 2" in call.prompt for call in provider.calls), 90)
        finally:
            process.send_signal(ending)
    until(lambda: not provider.open_calls)
    provider.reset()
    done = cli.command(*arguments)
    report = json.loads(done.stdout)
    assert "2 of 3 rows are already done" in done.stderr
    assert (report["rows"], report["selected"]) == (3, 1)
    assert report["spent"]["calls"] == len(provider.calls) == report["calls"] / 3


def test_the_embedded_model_takes_one_row_at_a_time(tmp_path, file):
    lav = Lav(tmp_path, LAV_LOCAL_MODEL=small_model())
    file.write_bytes(jsonl(pairs(3)))
    report = json.loads(lav.command("eval", file, "--json").stdout)
    assert (report["verifier"], report["verdicts"], report["cost"]) == ("local", 6, 0)
    runs = [json.loads(line) for line in lav.python(SPANS).splitlines()]
    assert len(runs) == 3
    assert all(end <= start + 0.01 for (_, end), (start, _) in pairwise(runs))


SPANS = """
from verifier.storage.history.models import StoredRun
for run in StoredRun.objects.order_by("created"):
    print([run.created.timestamp(), run.created.timestamp() + run.duration])
"""
