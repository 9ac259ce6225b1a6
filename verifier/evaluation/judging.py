"""Evaluates one row: gathers its candidates, shuffles them, and has each variant pick one."""

import asyncio
import random

from msgspec.structs import replace

from verifier.core.errors import LavError
from verifier.core.pipeline.selection import select
from verifier.core.pipeline.sources import Given
from verifier.core.verdicts.equality import fingerprint
from verifier.core.wire.reply import Usage
from verifier.evaluation.call_cache import CallCache
from verifier.evaluation.examples import Example
from verifier.evaluation.generation import Sample, generate
from verifier.evaluation.grading.formulas import FormulaChecker
from verifier.evaluation.grading.grades import Grade, grade_all
from verifier.evaluation.metering import Meter
from verifier.evaluation.plan import Plan
from verifier.evaluation.results import RowResult, length_scores, majority_score
from verifier.services.jobs import make_job
from verifier.services.runtime import Runtime
from verifier.storage.batches.store import digest


async def evaluate_row(
    runtime: Runtime,
    cache: CallCache,
    formulas: FormulaChecker,
    plan: Plan,
    row: int,
    example: Example,
) -> RowResult:
    samples = [Sample(reply) for reply in example.candidates]
    if not samples:
        try:
            samples = await generate(runtime, cache, plan, row, example)
        except LavError as error:
            return RowResult(error=cache.storable(error.failure))
    replies = [sample.reply for sample in samples]
    grades: list[Grade] = []
    if example.answers:
        match = example.match or plan.match
        grades = await asyncio.to_thread(
            grade_all, replies, example.answers, match, example.choices, formulas
        )
    correct = example.correct or [grade.right for grade in grades]
    contents = [digest(fingerprint(r), r.text, ok) for r, ok in zip(replies, correct, strict=True)]
    order = shuffled(contents, f"{plan.seed}:{example.key}")

    trials = []
    for number, variant in enumerate(plan.variants):
        job = make_job(
            runtime,
            example.conversation,
            origin="eval",
            candidates=[_source(samples[place], first_run=number == 0) for place in order],
            overrides=variant.overrides | {"seed": plan.seed},
            batch=cache.evaluation.id,
        )
        job.cache = meter = Meter(cache, row)
        job.listeners.append(meter.on_event)
        trials.append(meter.trial(await select(runtime.engine, job)))
        await cache.settle()

    votes = [grade.answer for grade in grades]
    shortest, longest = length_scores(replies, correct)
    return RowResult(
        order=tuple(order),
        correct=tuple(correct[place] for place in order),
        without_answer=0 if example.correct else votes.count(None),
        longest=longest,
        shortest=shortest,
        majority=majority_score(votes, correct) if votes else None,
        generated=() if example.candidates else tuple(reply.usage for reply in replies),
        generation_seconds=max(sample.seconds for sample in samples),
        trials=tuple(trials),
    )


def shuffled(contents: list[str], seed: str) -> list[int]:
    """Sorted by content first, so that the order in the file has no bearing on the result."""
    order = sorted(range(len(contents)), key=contents.__getitem__)
    random.Random(seed).shuffle(order)
    return order


def _source(sample: Sample, *, first_run: bool) -> Given:
    """History and the daily budget count a sample's tokens once, in the run that follows it."""
    counts = first_run and sample.paid_now
    return Given(sample.reply if counts else replace(sample.reply, usage=Usage()), sample.model)
