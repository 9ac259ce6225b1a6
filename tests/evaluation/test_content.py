from datetime import timedelta

import pytest
from channels.db import database_sync_to_async
from django.db import connection
from django.utils import timezone

from tests.evaluation.sets import begin, evaluate, row, save
from tests.support.provider import Refusal
from verifier.evaluation.deletion import delete_evaluation
from verifier.evaluation.models import Evaluation
from verifier.evaluation.runner import Runner
from verifier.storage.batches.store import CannotStart
from verifier.storage.history.deletion import apply_retention, delete_runs
from verifier.storage.history.models import StoredRun

ROWS = [
    row("Walrus?", ("walrus", 18, True), ("a walrus", 5, False)) | {"id": "walrus-1"},
    {"prompt": "Heron?", "answer": "heron"},
    {"prompt": "Q", "candidates": ["a", "b"], "correct": ["otter", "otter"]},
]
WORDS = {"walrus", "heron", "otter"}


@pytest.fixture(autouse=True)
def _talkative(provider):
    provider.candidates = ["A heron.", "No heron?", "Herons."]
    provider.verifier = lambda call: (
        f"{call.prompt[-1500:]}<score_A>9</score_A><score_B>8</score_B>"
    )


@database_sync_to_async
def stored_words():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names(cursor)
        dump = ""
        for table in tables:
            cursor.execute(f'SELECT * FROM "{table}"')
            dump += str(cursor.fetchall()).lower()
    return {word for word in WORDS if word in dump}


async def test_with_store_content_off_only_figures_are_kept(runtime, provider):
    await save(runtime, storeContent=False)
    report = await evaluate(runtime, ROWS)
    assert (report["rows"], report["bad_rows"][0]["line"]) == (2, 3)
    assert await stored_words() == set()

    provider.calls.clear()
    assert await evaluate(runtime, ROWS) == report
    assert (await evaluate(runtime, ROWS, limit=1))["verdicts"] > 0
    assert provider.calls == []


async def test_with_store_content_off_errors_do_not_quote_the_prompt(runtime, provider):
    await save(runtime, storeContent=False)
    provider.verifier = provider.candidates = Refusal(400, "Cannot discuss a walrus or a heron.")
    report = await evaluate(runtime, ROWS[:2] * 5)
    assert report["state"] == "failed"
    assert await stored_words() == set()


async def test_without_its_content_it_resumes_only_from_the_file(runtime, provider):
    await save(runtime, storeContent=False)
    provider.verifier = Refusal(400)
    runner = await begin(runtime, ROWS)
    await runner.run()
    with pytest.raises(CannotStart, match="same file again"):
        await Runner.resuming(runtime, runner.batch)
    provider.reset()
    report = await evaluate(runtime, ROWS)
    assert (report["id"], report["fallbacks"]) == (runner.batch.id, 0)


async def test_deleting_an_evaluation_removes_its_content_and_runs(runtime):
    report = await evaluate(runtime, ROWS)
    assert await stored_words() == WORDS
    await database_sync_to_async(delete_evaluation)(report["id"])
    assert (await stored_words(), await StoredRun.objects.acount()) == (set(), 0)


async def test_deleting_a_run_from_history_removes_the_copy_of_its_row(runtime):
    report = await evaluate(runtime, ROWS)
    delete = database_sync_to_async(delete_runs)
    await delete(StoredRun.objects.filter(id__in=report["results"][1]["runs"]))
    assert await stored_words() == {"walrus", "otter"}
    assert await evaluate(runtime, ROWS) == report
    await delete(StoredRun.objects.all())
    assert (await stored_words(), await Evaluation.objects.acount()) == (set(), 0)


async def test_retention_applies_to_evaluations(runtime):
    old, new = await evaluate(runtime, ROWS), await evaluate(runtime, ROWS, seed=1)
    await Evaluation.objects.filter(id=old["id"]).aupdate(created=timezone.now() - timedelta(9))
    await database_sync_to_async(apply_retention)(7)
    assert [evaluation.id async for evaluation in Evaluation.objects.all()] == [new["id"]]
