import asyncio
from collections import Counter

import pytest
from channels.db import database_sync_to_async

from tests.evaluation.sets import WORKED, begin, evaluate, output_of, pairs, save
from tests.support.provider import Answer, Hang, Refusal, judge_by_quality
from tests.support.waiting import until
from verifier.core.routes.route import Route
from verifier.evaluation.runner import Runner
from verifier.services.batches import OUTAGE_ROWS
from verifier.storage.batches import store
from verifier.storage.history.tallies import counters, spent_today

FULL = {"schedule": ["full"]}


async def stop_when(runner, condition):
    running = asyncio.create_task(runner.run())
    await asyncio.to_thread(until, condition)
    await database_sync_to_async(store.stop)(runner.batch)
    await running


async def test_a_finished_evaluation_is_not_paid_for_again(runtime, provider):
    first = await evaluate(runtime, WORKED)
    provider.calls.clear()
    assert await evaluate(runtime, WORKED) == first
    assert provider.calls == []


async def test_a_row_stopped_halfway_keeps_its_candidates_and_verdicts(runtime, provider):
    provider.candidates = ["quality=18 so 1", "quality=5 so 2", "quality=9 so 3"]
    provider.verifier = [judge_by_quality] * 3 + [Hang()] * 3
    rows = [{"prompt": "Q", "answer": 1}]
    runner = await begin(runtime, rows, settings=FULL)
    await stop_when(runner, lambda: runner.cache.usage.total == 6 * 120)
    assert (await output_of(runtime, runner))["state"] == "stopped"

    provider.reset()
    resumed = await Runner.resuming(runtime, runner.batch)
    await resumed.run()
    report = await output_of(runtime, resumed)
    assert (report["state"], report["selected"], provider.candidate_calls) == ("done", 1, [])
    assert len(provider.verdict_calls) == report["verifier_calls"] - 3 == resumed.cache.calls


async def test_repeats_of_a_verdict_stay_separate_samples(runtime, provider):
    provider.verifier = [f"<score_A>{n}</score_A><score_B>1</score_B>" for n in range(1, 21)]

    async def rewards(repeats):
        report = await evaluate(runtime, pairs(1), settings=FULL | {"repeats": [repeats]})
        run = await runtime.find_run(report["results"][0]["runs"][0])
        return [verdict.rewards for verdict in run.verdicts]

    few, many = await rewards(2), await rewards(4)
    assert set(few) < set(many)
    assert len(set(many)) == len(many) == len(provider.calls)


async def test_reused_verdicts_cost_what_they_first_did(runtime, provider):
    def second_thoughts(call):
        first_try = Counter(c.raw for c in provider.calls)[call.raw] == 1
        return "Hmm." if first_try or "Three" in call.prompt else judge_by_quality(call)

    provider.verifier = second_thoughts
    await save(runtime, prices={"gen": {"input": 1, "output": 2}})
    # The deadline changes no prompt, so the second variant finds every verdict in the cache.
    report = await evaluate(runtime, WORKED, settings=FULL | {"deadlineSeconds": [300, 301]})
    paid, reused = report["variants"]
    assert paid["calls"] == len(provider.calls)
    for key in ("selected", "calls", "tokens", "cost", "failed_verdicts", "fallbacks"):
        assert reused[key] == paid[key] > 0


async def test_a_reused_verdict_brings_the_time_that_it_took(runtime, provider):
    provider.verifier = Answer("<score_A>9</score_A><score_B>9</score_B>", delay=0.5)
    report = await evaluate(runtime, pairs(1), settings={"deadlineSeconds": [300, 301]})
    assert report["variants"][1]["seconds"] >= 0.5


async def test_verdicts_follow_content_and_not_position(runtime, provider):
    await evaluate(runtime, WORKED, settings=FULL, limit=3)
    provider.calls.clear()
    report = await evaluate(runtime, WORKED[::-1], settings=FULL)
    assert [result["picks"] for result in report["results"]] == [[2], [0], [1], [0]]
    assert all("Four" in call.prompt for call in provider.calls)


@pytest.mark.parametrize(
    "change", [{"fresh": True}, {"verifiers": ["other"]}, {"settings": {"criteria": ["code"]}}]
)
async def test_another_verifier_or_prompt_or_a_fresh_start_asks_again(runtime, provider, change):
    await evaluate(runtime, pairs(1))
    provider.calls.clear()
    report = await evaluate(runtime, pairs(1), **change)
    assert len(provider.calls) == report["calls"] > 0


async def test_a_route_that_now_leads_elsewhere_is_another_verifier(runtime, provider):
    save_route = database_sync_to_async(runtime.config.save_route)
    await save_route(Route(name="r", url=provider.url), new=True)
    runner = await begin(runtime, pairs(1), verifiers=["m@r"])
    await runner.run()
    await save_route(Route(name="r", url=provider.url, extra_body={"top_k": 1}), new=False)
    with pytest.raises(store.CannotStart, match="has changed"):
        await Runner.resuming(runtime, runner.batch)
    assert (await evaluate(runtime, pairs(1), verifiers=["m@r"]))["id"] != runner.batch.id


async def test_an_outage_stops_it_and_its_rows_are_tried_again(runtime, provider):
    provider.verifier = Refusal(401, "Bad key.")
    broken = await evaluate(runtime, pairs(30))
    assert broken["state"] == "failed"
    assert "Bad key." in broken["error"]
    assert OUTAGE_ROWS <= broken["fallbacks"] == broken["rows"] < 15

    provider.reset()
    mended = await evaluate(runtime, pairs(30))
    assert (mended["id"], mended["state"], mended["error"]) == (broken["id"], "done", None)
    assert (mended["rows"], mended["fallbacks"], mended["selected"]) == (30, 0, 1)


async def test_only_the_candidate_that_failed_is_generated_again(runtime, provider):
    provider.candidates = ["1", Refusal(429), "2"]
    rows = [{"prompt": "Q", "answer": 1}]
    assert (await evaluate(runtime, rows))["rows"] == 0
    provider.reset()
    assert (await evaluate(runtime, rows))["rows"] == len(provider.candidate_calls) == 1


async def test_one_process_at_a_time_runs_it(runtime):
    await begin(runtime, pairs(1))
    with pytest.raises(store.AlreadyRunning):
        await begin(runtime, pairs(1))


@pytest.mark.parametrize(("limit", "rows"), [(0, 4), (4, 2), (1, 1)])
async def test_rows_in_flight_are_bounded(runtime, provider, limit, rows):
    route = Route(name="r", url=provider.url, concurrency=limit)
    await database_sync_to_async(runtime.config.save_route)(route, new=True)
    provider.verifier = Hang()
    begun = set()
    runtime.engine.listeners.append(lambda record, event: begun.add(record.id))
    runner = await begin(runtime, pairs(20), verifiers=["m@r"])
    await stop_when(runner, lambda: len(provider.calls) >= rows)
    assert len(begun) == rows


async def test_it_counts_towards_the_budget_but_not_as_traffic(runtime, provider):
    rows = [{"prompt": "Q", "answer": "Paris"}]
    await evaluate(runtime, rows, settings=FULL | {"criteria": ["general", "code"]})
    assert (await database_sync_to_async(spent_today)())[""].tokens == 120 * len(provider.calls)
    assert not any((await database_sync_to_async(counters)()).values())

    await save(runtime, dailyTokenBudget=100)
    await asyncio.to_thread(until, lambda: runtime.budget_is_spent)
    report = await evaluate(runtime, pairs(3))
    assert (report["rows"], report["error"]) == (0, "Today's budget is spent.")
