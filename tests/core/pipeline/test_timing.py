"""Speed never picks the answer, and calls on a long prompt warm the cache for each other."""

import asyncio
import math
from itertools import permutations
from types import SimpleNamespace

import pytest

from tests.core.pipeline.test_selection import job_for
from tests.support.provider import Answer, Hang, Refusal, judge_by_quality
from verifier.core.pipeline import time_limits, warming
from verifier.core.pipeline.selection import select
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.reply import Reply
from verifier.storage.history.labels import explain

LONG = Conversation.of("Which of these? " * 1000)


class Clocked:
    """The default limits for three candidates, on a clock that the test sets."""

    def __init__(self, monkeypatch):
        self.now = 0
        monkeypatch.setattr(time_limits, "time", SimpleNamespace(monotonic=lambda: self.now))
        self.limits = time_limits.TimeLimits(240, 3)

    def at(self, now):
        self.now = now
        return self.limits


@pytest.fixture
def at(monkeypatch):
    return Clocked(monkeypatch).at


def test_a_candidate_that_produces_tokens_is_no_straggler(at):
    at(1).note_reply(answers=True)
    at(2).note_reply(answers=True)
    at(100).note_token()
    assert (at(101).for_stragglers, at(101).for_candidates) == (59, 139)


def test_empty_replies_and_refusals_set_no_pace(at):
    at(1).note_reply(answers=False)
    at(1).note_reply(answers=False)
    assert (at(130).for_stragglers, at(130).for_candidates) == (math.inf, 110)
    at(300).note_token()
    assert at(300).for_candidates == 120


def test_past_the_deadline_close_answers_and_their_verdicts_still_get_time(at):
    assert at(242).for_candidates == math.inf
    at(243).note_reply(answers=True)
    assert at(252).for_candidates == 112.5
    at(252).note_last_candidate()
    assert at(252).for_verdicts == 120


def test_candidates_that_were_held_back_get_as_long_as_any(at):
    at(130).note_reply(answers=True)
    at(130).note_start()
    assert at(130).for_candidates == 195


def test_a_hanging_verifier_ends_at_the_deadline(at):
    at(20).note_reply(answers=True)
    at(30).note_last_candidate()
    assert at(240).for_verdicts == 0


@pytest.mark.parametrize("schedule", ["adaptive", "group", "full"])
async def test_answers_that_all_miss_the_deadline_are_judged(runtime, provider, schedule):
    answers = [("a quality=3", 2.1), ("b quality=9", 2.2), ("c quality=18", 2.3)]
    provider.candidates = [Answer(text, delay=delay) for text, delay in answers]
    job = job_for(runtime, candidates=None, deadlineSeconds=2, schedule=schedule)
    run = await select(runtime.engine, job)
    assert (run.outcome, run.candidates[run.winner].text) == ("selected", "c quality=18")


async def test_a_hanging_candidate_does_not_keep_a_group_from_its_verdict(runtime, provider):
    provider.candidates = ["a quality=3", Hang(), "c quality=18"]
    job = job_for(runtime, candidates=None, deadlineSeconds=2, schedule="group")
    run = await select(runtime.engine, job)
    assert (run.outcome, run.candidates[run.winner].text) == ("selected", "c quality=18")


async def test_a_run_says_that_judging_was_abandoned_and_who_was_left_out(runtime, provider):
    provider.verifier = lambda c: Refusal(401, "Bad.") if "ccc" in c.prompt else judge_by_quality(c)
    given = [Reply("a quality=3"), Reply("b quality=6"), Reply("ccc quality=18")]
    run = await select(runtime.engine, job_for(runtime, candidates=given, schedule="adaptive"))
    assert (run.stop, run.unjudged, run.winner, run.low_scores) == ("abandoned", [2], 1, False)
    assert "abandoned" in explain(run)
    assert "Candidate 3 was never judged." in explain(run)
    assert "Bad." in run.error


async def test_standings_count_every_verdict_that_was_scored(runtime):
    for qualities in list(permutations((2, 6, 11, 19)))[::4]:
        given = [Reply(f"quality={quality}") for quality in qualities]
        run = await select(runtime.engine, job_for(runtime, candidates=given))
        scored = [verdict for verdict in run.verdicts if verdict.state == "scored"]
        assert sum(standing.verdicts for standing in run.standings) == 2 * len(scored)


async def test_on_a_long_prompt_one_call_goes_first(runtime, provider, monkeypatch):
    monkeypatch.setattr(warming, "WARMING_SECONDS", 60)
    company = {}

    async def note(call, script):
        if call.is_verdict not in company:
            company[call.is_verdict] = None
            await asyncio.sleep(0.2)
            company[call.is_verdict] = sum(c.is_verdict == call.is_verdict for c in provider.calls)
        return script

    async def answer(call):
        return await note(call, Answer(f"quality={call.number + 1}"))

    async def judge(call):
        return await note(call, judge_by_quality(call))

    provider.candidates, provider.verifier = answer, judge
    run = await select(runtime.engine, job_for(runtime, LONG, candidates=None, schedule="full"))
    assert (run.outcome, run.error, company) == ("selected", "", {False: 1, True: 1})


async def test_nobody_waits_long_for_a_model_that_thinks_silently(runtime, provider, monkeypatch):
    monkeypatch.setattr(warming, "WARMING_SECONDS", 0.1)

    async def silent(call):
        while len(provider.candidate_calls) < 3:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return Answer("Best quality=20")

    provider.candidates = [silent, "a quality=3", "b quality=9"]
    run = await select(runtime.engine, job_for(runtime, LONG, candidates=None))
    assert run.winner == 0
