import asyncio

from channels.db import database_sync_to_async
from django.db import OperationalError

from verifier.core.runs.events import DetailChanged, RunFinished
from verifier.core.runs.run import new_record
from verifier.storage.history import recorder
from verifier.storage.history.filters import Filters
from verifier.storage.history.models import StoredRun
from verifier.storage.history.tallies import counters


def finish(runtime, title, **detail):
    with runtime.engine.open_run(new_record("api", title=title)) as run:
        run.emit(DetailChanged(detail))
        run.emit(RunFinished("selected"))
    return run.record


@database_sync_to_async
def stored_titles():
    return set(StoredRun.objects.values_list("title", flat=True))


async def eventually(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_runs_wait_out_a_storage_failure_and_are_counted_once(runtime, monkeypatch):
    def full_disk(*arguments):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(recorder, "RETRY_SECONDS", 0.05)
    with monkeypatch.context() as patch:
        patch.setattr(recorder, "tally", full_disk)
        record = finish(runtime, "waiting")
        await eventually(runtime.problems.messages)
        assert "disk is full" in runtime.problems.messages()[0]
        assert (await runtime.find_run(record.id)).outcome == "selected"
    await eventually(lambda: not runtime.problems.messages())
    assert await stored_titles() == {"waiting"}
    assert (await database_sync_to_async(counters)())["total"] == 1


async def test_a_run_that_cannot_be_stored_is_reported_and_takes_no_other_with_it(runtime):
    finish(runtime, "before")
    finish(runtime, "bad", value=object())
    finish(runtime, "after")
    await eventually(runtime.problems.messages)
    await runtime.recorder.flush()
    assert await stored_titles() >= {"before", "after"}
    assert "missing runs" in runtime.problems.messages()[0]


async def test_the_recorder_goes_on_to_index_long_runs(runtime):
    for _ in range(3):
        finish(runtime, "long", text="filler " * 5000 + "wombat")
    async with asyncio.timeout(20):
        while await Filters({"q": "wombat"}).runs().acount() < 3:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
