import json
import os
import subprocess
import sys

import pytest

from tests.judge.scripted import BEST, CASE, PLAIN, judge
from tests.support.provider import Answer, Hang, Refusal
from tests.support.server import MANAGE
from tests.support.waiting import until
from verifier.services.batches import OUTAGE_ROWS, ROWS_AT_ONCE


def echo(lav, folder, lines, *options):
    file = folder / "cases.jsonl"
    file.write_text("\n".join(json.dumps(line) if line else "{oops" for line in lines))
    return lav.command("echo", file, *options)


def test_each_row_gets_a_table_and_the_file_a_chart(lav, tmp_path):
    done = echo(lav, tmp_path, [CASE | {"user": "I'm \x1b[2Jfine"}])
    assert done.returncode == 0, done.stderr
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[:2] == ["Line 1: I'm \ufffd[2Jfine", "Winner: C3 (tau 0.6)"]
    assert "C1 2 4 4 4 1 closed/open 0.160 0.860 0.524 -1.40 -1.36 -1.29 +0.00" in lines
    assert f"Perception {'#' * 20} 2 (1 closed the gate)" in " ".join(done.stderr.split())


def test_bad_rows_do_not_stop_the_rest_which_keep_their_order(lav, provider, tmp_path):
    provider.candidates = lambda call: Answer(judge(call), delay=0.3 * ("slow" in call.prompt))
    lines = [
        CASE | {"user": "slow", "id": 7},
        None,
        CASE | {"candidates": ["No scores"]},
        CASE | {"candidates": [PLAIN], "tau": 0.1},
    ]
    done = echo(lav, tmp_path, lines, "--json", "--tau", "0.7")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(r["line"], r["id"], r["winner"], r["tau"]) for r in results] == [
        (1, "7", "C3", 0.7),
        (3, None, None, 0.7),
        (4, None, "C1", 0.1),
    ]
    assert done.returncode == 1
    assert "Line 2:" in done.stderr
    assert "Unreadable rows: 1. Replies not judged: 1." in done.stderr


def test_a_broken_judge_stops_the_file_early(lav, provider, tmp_path):
    provider.candidates = Refusal(401, "Incorrect API key provided.")
    done = echo(lav, tmp_path, [CASE | {"candidates": [PLAIN]}] * 50)
    assert done.returncode == 1
    assert "Incorrect API key" in done.stderr
    assert len(provider.calls) < OUTAGE_ROWS + ROWS_AT_ONCE


def numbered(name, count):
    return [{"user": f"{name} {n}.", "candidates": [PLAIN, BEST]} for n in range(count)]


def test_an_outage_midway_stops_the_file_and_the_same_command_resumes_it(lav, provider, tmp_path):
    answers = iter(range(21))
    provider.candidates = lambda c: Refusal(402) if next(answers, None) is None else judge(c)
    stopped = echo(lav, tmp_path, numbered("Outage", 40), "--json")
    assert stopped.returncode == 1
    assert "Run the same command to resume" in stopped.stderr
    assert len(stopped.stdout.splitlines()) < 25

    provider.reset()
    provider.candidates = judge
    done = echo(lav, tmp_path, numbered("Outage", 40), "--json")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(r["line"], r["winner"]) for r in results] == [(n, "C2") for n in range(1, 41)]
    assert done.returncode == 0
    assert len(provider.calls) <= 80 - 21 + 2 * ROWS_AT_ONCE  # rows in flight were cancelled
    (run,) = lav.http.get("/api/runs?kind=echo-batch&limit=1").json()["runs"]
    detail = lav.run(run["id"])["detail"]
    assert (run["outcome"], detail["done"], detail["replies"]) == ("selected", 40, 80)


def test_a_last_row_that_met_an_error_is_not_called_done(lav, provider, tmp_path):
    provider.candidates = lambda call: Refusal(402) if BEST in call.prompt else judge(call)
    assert "Resuming tries them again" in echo(lav, tmp_path, numbered("Last", 1)).stderr
    provider.reset()
    provider.candidates = judge
    assert echo(lav, tmp_path, numbered("Last", 1)).returncode == 0
    assert [BEST in call.prompt for call in provider.calls] == [True]


def test_after_a_crash_the_totals_match_the_rows_and_the_rest_resume(lav, provider, tmp_path):
    provider.candidates = lambda call: Hang() if "Late" in call.prompt else judge(call)
    rows, file = numbered("Early", 3) + numbered("Late", 6), tmp_path / "cases.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    with subprocess.Popen([sys.executable, MANAGE, "echo", file], env=lav.env) as process:
        try:
            until(lambda: sum("Late" in c.prompt for c in provider.calls) == 2 * ROWS_AT_ONCE, 90)
        finally:
            process.kill()
    query = "/api/runs?kind=echo-batch&outcome=interrupted"
    (run,) = until(lambda: lav.http.get(query).json()["runs"], 60)
    assert "3 of 9 rows" in lav.http.get(f"/judge/files/{run['id']}/").text
    listed = lav.http.get(f"/judge/files/{run['id']}/results.jsonl").text.splitlines()
    assert [json.loads(row)["state"] for row in listed] == ["judged"] * 3 + ["unfinished"] * 6

    until(lambda: not provider.open_calls)
    provider.reset()
    provider.candidates = judge
    assert "3 of 9 rows are already done" in echo(lav, tmp_path, rows).stderr
    assert len(provider.calls) == 12


def test_columns_are_shown_and_can_be_changed_before_anything_is_paid(lav, provider, tmp_path):
    file = tmp_path / "cases.csv"
    file.write_text("Said,Reply,Mine,Notes\nHello,Hi,Hey,none")
    assert "“user” is missing" in lav.command("echo", file).stderr
    done = lav.command("echo", file, "--column=said=user", "--column=Mine=candidates", "--dry-run")
    roles = [line.split()[:2] for line in done.stderr.splitlines()[1:5]]
    assert dict(roles) == {
        "Said": "user",
        "Reply": "candidates",
        "Mine": "candidates",
        "Notes": "unused",
    }
    assert (done.returncode, provider.calls) == (0, [])


def test_tau_outside_its_range_is_named(lav, tmp_path):
    assert "tau: Must be a number from 0 to 1." in echo(lav, tmp_path, [CASE], "--tau", "6").stderr


def test_a_spent_budget_stops_the_file(lav, provider, tmp_path):
    lav.run(lav.http.post("/api/echo-judge", json=CASE).json()["run"])
    lav.set(dailyTokenBudget=1)
    paid = len(provider.calls)
    done = echo(lav, tmp_path, [CASE])
    assert (done.returncode, len(provider.calls)) == (1, paid)
    assert "budget is spent" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_file_whose_name_is_not_text_is_stored(lav, tmp_path):
    file = tmp_path / os.fsdecode(b"caf\xe9.jsonl")
    file.write_text(json.dumps(CASE | {"id": "named"}))
    assert lav.command("echo", file).returncode == 0
    (run,) = lav.http.get("/api/runs?kind=echo-batch&limit=1").json()["runs"]
    assert (run["title"], run["outcome"]) == ("caf?.jsonl", "selected")
