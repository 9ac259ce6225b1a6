import json
import os
import subprocess
import sys

import msgspec

from tests.services.live.runs import begin, finish, write
from verifier.core.runs.run import new_record
from verifier.services.live import reports
from verifier.services.live.command_reporter import running_server
from verifier.services.live.reports import MOST_REPORTED, Reporter, RunsUpdate


def reporter_of(runtime):
    return Reporter(lambda: list(runtime.board.cards().values()))


async def test_a_report_leaves_out_the_request(runtime):
    write(begin(runtime, prompt="x" * 100_000, parameters={"big": "y" * 100_000}), 0, "Hello")
    report = reporter_of(runtime).next_report()
    assert report.runs[0].candidates[0].text == "Hello"
    assert len(msgspec.json.encode(report)) < 2000


async def test_the_board_lets_go_of_a_finished_runs_request(runtime):
    run = begin(runtime, prompt="x" * 100_000)
    finish(run)
    assert len(msgspec.json.encode(runtime.board.cards()[run.record.id].record)) < 2000
    assert len(run.record.conversation.task) == 100_000  # the recorder still needs it


async def test_a_run_is_reported_when_it_changes_and_as_a_heartbeat(runtime, monkeypatch):
    monkeypatch.setattr(reports, "HEARTBEAT_SECONDS", 60)
    run, reporter = begin(runtime), reporter_of(runtime)
    assert reporter.next_report() and not reporter.next_report()
    write(run, 0, "more")
    assert reporter.next_report()
    monkeypatch.setattr(reports, "HEARTBEAT_SECONDS", -1)
    assert reporter.next_report()
    finish(run)
    assert reporter.next_report().runs[0].outcome == "selected"
    assert not reporter.next_report()


async def test_among_many_runs_the_one_from_a_page_is_reported(runtime):
    for _ in range(2 * MOST_REPORTED):
        begin(runtime)
    asked = begin(runtime, origin="playground")
    ids = [run.id for run in reporter_of(runtime).next_report().runs]
    assert len(ids) == MOST_REPORTED and asked.record.id in ids


async def test_a_late_report_does_not_bring_an_ended_run_back(runtime):
    running = new_record("cli")
    for record in (running, msgspec.structs.replace(running, outcome="failed"), running):
        runtime.board.take(RunsUpdate([record]))
    assert runtime.board.cards()[running.id].record.outcome == "failed"


async def test_a_bad_report_is_refused(runtime, async_client):
    response = await async_client.post("/api/live", {"runs": [{}]}, "application/json")
    assert response.status_code == 400


def test_a_dead_servers_file_is_not_trusted(settings, tmp_path):
    settings.LAV_HOME = tmp_path
    assert running_server() is None
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    for pid, found in ((os.getpid(), True), (ended.pid, False)):
        (tmp_path / "server.json").write_text(json.dumps({"url": "http://127.0.0.1:1", "pid": pid}))
        assert bool(running_server()) is found
