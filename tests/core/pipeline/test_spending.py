"""Providers bill for calls that LAV cuts short, though they report no tokens for them."""

import asyncio

import pytest

from tests.core.pipeline.test_selection import job_for
from tests.support.provider import Answer, BreakOff, Hang, Raw, Refusal, judge_by_quality
from verifier.core.errors import UpstreamError
from verifier.core.pipeline.selection import select
from verifier.core.runs.cost import cost_of
from verifier.core.runs.record import CandidateRecord
from verifier.core.runs.run import new_record
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.reply import Usage


async def test_a_cancelled_verdict_counts_its_prompt(runtime, provider):
    provider.verifier = [judge_by_quality, Hang()]
    record = await select(runtime.engine, job_for(runtime, deadlineSeconds=2))
    assert sorted(verdict.state for verdict in record.verdicts) == ["cancelled", "scored"]
    assert record.verifier_usage == Usage(200, 20)


async def test_a_broken_candidate_counts_but_a_refused_one_does_not(runtime, provider):
    provider.candidates = ["Whole", BreakOff("Sixteen_letters_ and more"), Refusal(429)]
    record = await select(runtime.engine, job_for(runtime, candidates=None))
    assert record.answer_usage == Usage(200, 24)
    assert sum((candidate.usage for candidate in record.candidates), Usage()) == Usage(200, 24)


async def test_a_run_that_its_client_left_counts(runtime, provider):
    provider.candidates = [Answer("Four and more", hold=asyncio.Event())]
    job = job_for(runtime, Conversation.of("word" * 500), candidates=None)
    selecting = asyncio.create_task(select(runtime.engine, job))
    job.listeners.append(
        lambda run, _: run.candidates and all(c.text for c in run.candidates) and selecting.cancel()
    )
    with pytest.raises(asyncio.CancelledError):
        await selecting
    assert job.record.usage.input == pytest.approx(3 * 500, rel=0.05)
    assert job.record.usage.output == 3


async def test_a_provider_that_reports_no_tokens_still_spends_the_budget(runtime, provider):
    provider.candidates = [Answer("Four", input_tokens=0, output_tokens=0)]
    record = await select(runtime.engine, job_for(runtime, Conversation.of("word" * 500), None))
    assert record.usage.total == pytest.approx(3 * 500, rel=0.05)


async def test_given_candidates_and_refused_verdicts_cost_nothing(runtime, provider):
    provider.verifier = Refusal(401)
    assert (await select(runtime.engine, job_for(runtime))).usage == Usage()


def test_a_paid_candidate_beside_the_embedded_model_has_its_price():
    paid = CandidateRecord(index=0, model="big@paid", usage=Usage(10**6, 0))
    record = new_record("gateway", route="local", model="local", candidates=[paid])
    assert cost_of(record, PriceTable({"big": {"input": 2, "output": 8}})) == 2


async def test_a_prompt_counts_once_the_provider_has_accepted_it(runtime, provider):
    provider.candidates = [Raw([b": thinking\n\n"])]
    job = job_for(runtime, Conversation.of("word" * 500), candidates=None)
    with pytest.raises(UpstreamError):
        await select(runtime.engine, job)
    assert job.record.usage.input == pytest.approx(3 * 500, rel=0.05)
