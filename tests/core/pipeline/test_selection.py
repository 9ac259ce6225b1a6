import asyncio
import gc
import weakref

import pytest

from tests.support.provider import Answer, Hang, Refusal, judge_by_quality
from verifier.core.pipeline import time_limits
from verifier.core.pipeline.selection import select
from verifier.core.pipeline.sources import Given
from verifier.core.verdicts import breaker
from verifier.core.wire.conversation import Conversation, Turn
from verifier.core.wire.reply import Reply
from verifier.services.jobs import make_job

GIVEN = [Reply("Poor quality=3"), Reply("Good quality=18")]


def job_for(runtime, conversation=None, candidates=GIVEN, **overrides):
    conversation = conversation or Conversation.of("Which?")
    given = candidates and [Given(reply) for reply in candidates]
    return make_job(runtime, conversation, origin="api", candidates=given, overrides=overrides)


async def test_an_unreadable_verdict_is_asked_for_once_more(runtime, provider):
    provider.verifier = lambda call: "Hmm." if call.number < 2 else judge_by_quality(call)
    record = await select(runtime.engine, job_for(runtime, schedule="full", repeats=1))
    assert (record.winner, record.error) == (1, "")
    assert record.verifier_calls == len(record.verdicts) + 2


async def test_with_no_readable_verdict_the_first_candidate_is_a_fallback(runtime, provider):
    provider.verifier = "I like both."
    record = await select(runtime.engine, job_for(runtime))
    assert (record.outcome, record.reason, record.winner) == ("fallback", "no_verdict", 0)
    failed = [verdict for verdict in record.verdicts if verdict.state == "failed"]
    assert {(verdict.calls, verdict.text) for verdict in failed} == {(2, "I like both.")}


async def test_one_failed_verdict_is_reported_though_the_rest_decide(runtime, provider):
    provider.verifier = lambda c: Refusal(400, "Odd.") if c.number == 0 else judge_by_quality(c)
    record = await select(runtime.engine, job_for(runtime, schedule="full"))
    assert (record.outcome, record.winner) == ("selected", 1)
    assert "Odd." in record.error


async def test_a_context_that_is_too_long_is_halved(runtime, provider):
    overflow = Refusal(400, "This request exceeds the available context size.")
    provider.verifier = lambda call: overflow if len(call.raw) > 20_000 else judge_by_quality(call)
    turns = [Turn(("user", "assistant")[n % 2], f"Step {n}. " * 100) for n in range(61)]
    record = await select(runtime.engine, job_for(runtime, Conversation(tuple(turns))))
    assert (record.winner, record.error) == (1, "")
    assert record.cut.omitted_turns > 0


async def test_candidates_that_alone_overflow_fail_rather_than_being_cut(runtime, provider):
    provider.verifier = Refusal(400, "This request exceeds the available context size.")
    record = await select(runtime.engine, job_for(runtime))
    assert record.reason == "no_verdict"
    assert "context size" in record.error


async def test_a_straggler_is_dropped(runtime, provider, monkeypatch):
    monkeypatch.setattr(time_limits, "STRAGGLER_SECONDS", 0.5)
    provider.candidates = ["Poor quality=3", Hang(), "Good quality=18"]
    record = await select(runtime.engine, job_for(runtime, candidates=None, schedule="full"))
    assert record.candidates[record.winner].text == "Good quality=18"
    assert [c.error for c in record.candidates if c.state == "failed"] == [
        "It took far longer than the other candidates."
    ]


async def test_judging_starts_while_a_candidate_still_streams(runtime, provider):
    async def last(call):
        while not provider.verdict_calls:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return Answer("Best quality=20")

    provider.candidates = ["Poor quality=3", "Fair quality=10", last]
    record = await select(runtime.engine, job_for(runtime, candidates=None))
    assert record.candidates[record.winner].text == "Best quality=20"


async def test_a_failing_listener_costs_nothing(runtime):
    job = job_for(runtime)
    job.listeners.append(lambda record, event: 1 / 0)
    assert (await select(runtime.engine, job)).winner == 1


async def test_a_cancelled_run_ends_on_record(runtime, provider):
    provider.verifier = Hang()
    job = job_for(runtime)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(select(runtime.engine, job), 0.3)
    stored = await runtime.find_run(job.record.id)
    assert stored.outcome == "cancelled"
    assert {verdict.state for verdict in stored.verdicts} == {"cancelled"}


async def test_a_paused_verifier_gets_one_trial_and_resumes(runtime, provider, monkeypatch):
    provider.verifier = Refusal(401)

    def admits(**overrides):
        job = job_for(runtime, **overrides)
        return runtime.engine.breaker.admit(job.verifier, job.settings)

    for _ in range(breaker.FAILED_RUNS):
        assert admits()
        await select(runtime.engine, job_for(runtime))
    assert not admits()
    assert admits(verifierModel="another")

    with monkeypatch.context() as patch:
        patch.setattr(breaker, "PAUSE_SECONDS", 0)
        assert admits()
    assert not admits()
    provider.verifier = judge_by_quality
    await select(runtime.engine, job_for(runtime))
    assert admits()


async def test_a_finished_job_is_freed_without_the_garbage_collector(runtime):
    """It holds its request, which can run to megabytes."""
    gc.disable()
    try:
        job = job_for(runtime, candidates=None, schedule="full")
        await select(runtime.engine, job)
        held = weakref.ref(job)
        del job
        await asyncio.sleep(0.05)
        assert held() is None
    finally:
        gc.enable()
