import json

import pytest
from channels.db import database_sync_to_async

from judge.batches import FileRunner
from judge.checking import judge_target
from judge.files import read_cases
from judge.models import EchoFile, EchoRow
from tests.evaluation.sets import save
from tests.judge.scripted import PLAIN
from verifier.storage.batches.store import AlreadyRunning
from verifier.storage.history.deletion import delete_chosen

ROWS = [{"user": "Walrus", "reply": PLAIN}, {"user": "Heron", "reply": PLAIN}, {"id": "Otter"}]


async def begin(runtime):
    cases = read_cases("\n".join(map(json.dumps, ROWS)).encode(), 0.6)
    target = judge_target(runtime.config.current)
    return await FileRunner.for_table(runtime, "cases.jsonl", cases, target, "cli")


@database_sync_to_async
def stored_words():
    stored = str([*EchoFile.objects.values(), *EchoRow.objects.values()])
    return {word for word in ("Walrus", "Heron", "Otter") if word in stored}


async def test_deleting_a_row_or_the_file_from_history_removes_the_copies(runtime):
    runner = await begin(runtime)
    await runner.run()
    await database_sync_to_async(delete_chosen)([runner.results[0].run])
    assert await stored_words() == {"Heron", "Otter"}
    await database_sync_to_async(delete_chosen)([runner.batch.pk])
    assert await stored_words() == set()


async def test_with_store_content_off_no_row_is_kept(runtime):
    await save(runtime, storeContent=False)
    runner = await begin(runtime)
    await runner.run()
    assert (runner.tally.replies, await stored_words()) == (2, set())


async def test_a_file_that_is_being_judged_is_not_started_again(runtime):
    await begin(runtime)
    with pytest.raises(AlreadyRunning):
        await begin(runtime)
