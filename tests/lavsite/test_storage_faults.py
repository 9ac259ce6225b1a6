"""Each fault lasts until the answers are in, so one that waited for storage would time out."""

import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest

from tests.lavsite.callers import answer_of, runs_of
from tests.support.provider import BEST_ANSWER, Answer
from tests.support.waiting import until

#: Well under the 20 s for which a write waits for SQLite's lock.
PATIENCE = 10


@contextmanager
def locked_database(lav):
    with closing(sqlite3.connect(lav.home / "lav.sqlite3", timeout=20)) as database:
        database.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def full_disk(lav):
    """With a file size limit of 0, each write of the server fails, its log's too."""
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("Needs Linux.")
    process = psutil.Process(lav.process.pid)
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, before[1]))
    yield
    process.rlimit(psutil.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("fault", [locked_database, full_disk])
def test_answers_go_on_the_fault_is_reported_and_history_catches_up(start_lav, provider, fault):
    lav = start_lav()
    lav.http.timeout = PATIENCE
    with fault(lav):
        assert answer_of(lav.chat()) == BEST_ANSWER
        assert answer_of(lav.chat("A long request. " * 200_000)) == BEST_ANSWER
        given = {"prompt": "Which? " * 500_000, "candidates": ["quality=1", "quality=19"]}
        assert lav.http.post("/api/select", json=given).json()["winner"] == 1

        # The gateway stores a note of each call of LAV's own tools.
        provider.candidates = [Answer(tool_calls=[("lav_session", {"enabled": False})])]
        tools = [{"type": "function", "function": {"name": "lav_session"}}]
        assert "lav_session" in lav.chat(headers={"X-LAV-Session": "one"}, tools=tools).text

        until(lambda: "cannot be stored" in str(lav.status()["problems"]), 60)
        assert lav.status()["lastError"]
        assert "lav_problems 0.0" not in lav.http.get("/metrics").text

    until(lambda: len(runs_of(lav, "selected")) == 4, 60)
    until(lambda: not lav.status()["problems"], 90)
    assert lav.status()["counters"]["total"] == 4
