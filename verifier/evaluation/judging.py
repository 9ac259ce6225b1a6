"""Evaluates one row: gathers its candidates, shuffles them, and has each variant pick one."""

import asyncio
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from verifier.core.attempts.attempt import Attempt
from verifier.core.attempts.fitting import fit
from verifier.core.attempts.ranking import attempts_job
from verifier.core.errors import LavError
from verifier.core.pipeline.jobs import Job, verifier_for
from verifier.core.pipeline.selection import select
from verifier.core.pipeline.sources import Given
from verifier.core.wire.reply import Reply, Usage
from verifier.evaluation.call_cache import CallCache
from verifier.evaluation.examples import Example
from verifier.evaluation.generation import Sample, generate
from verifier.evaluation.grading.formulas import FormulaChecker
from verifier.evaluation.grading.grades import Grade, grade_all
from verifier.evaluation.metering import Meter
from verifier.evaluation.plan import Plan, Variant
from verifier.evaluation.results import RowResult, length_scores, majority_score
from verifier.services.jobs import make_job, settings_with
from verifier.services.runtime import Runtime
from verifier.storage.batches.store import digest


@dataclass(frozen=True)
class RowEvaluator:
    runtime: Runtime
    plan: Plan
    cache: CallCache
    formulas: FormulaChecker

    async def evaluate(self, row: int, example: Example) -> RowResult:
        try:
            samples = await self._samples(row, example)
        except LavError as error:
            return RowResult(error=self.cache.storable(error.failure))
        replies = [sample.reply for sample in samples]
        grades = await asyncio.to_thread(self._grades, example, replies)
        correct = example.correct or [grade.right for grade in grades]
        order = shuffled(replies, correct, f"{self.plan.seed}:{example.key}")

        trials = []
        for number, variant in enumerate(self.plan.variants):
            sources = [_source(samples[place], first_run=number == 0) for place in order]
            job = await self._job(example, variant, sources, order)
            job.cache = meter = Meter(self.cache, row)
            job.listeners.append(meter.on_event)
            trials.append(meter.trial(await select(self.runtime.engine, job)))
            await self.cache.settle()

        votes = [grade.answer for grade in grades]
        shortest, longest = length_scores(replies, correct)
        return RowResult(
            order=tuple(order),
            correct=tuple(correct[place] for place in order),
            without_answer=0 if example.correct else votes.count(None),
            longest=longest,
            shortest=shortest,
            majority=majority_score(votes, correct) if votes else None,
            generated=() if example.size else tuple(reply.usage for reply in replies),
            generation_seconds=max(sample.seconds for sample in samples),
            trials=tuple(trials),
        )

    async def _samples(self, row: int, example: Example) -> list[Sample]:
        if not example.size:
            return await generate(self.runtime, self.cache, self.plan, row, example)
        replies = example.candidates or await asyncio.to_thread(_whole_texts, example.attempts)
        return [Sample(reply) for reply in replies]

    def _grades(self, example: Example, replies: Sequence[Reply]) -> list[Grade]:
        if not example.answers:
            return []
        match = example.match or self.plan.match
        return grade_all(replies, example.answers, match, example.choices, self.formulas)

    async def _job(
        self, example: Example, variant: Variant, sources: list[Given], order: list[int]
    ) -> Job:
        runtime, batch = self.runtime, self.cache.evaluation.id
        settings = variant.overrides | {"seed": self.plan.seed}
        if not example.attempts:
            return make_job(
                runtime,
                example.conversation,
                origin="eval",
                candidates=sources,
                inherited=settings,
                batch=batch,
            )
        chosen = settings_with(runtime, "", {}, inherited=settings)
        verifier = verifier_for(runtime.config.current.routes, chosen, None)
        attempts, task = [example.attempts[place] for place in order], example.conversation.task
        return await asyncio.to_thread(
            attempts_job, verifier, chosen, attempts, "eval", task, batch=batch
        )


def shuffled(replies: Sequence[Reply], correct: Sequence[bool], seed: str) -> list[int]:
    """Sorted by content first, so that neither the file's order nor a label bears on the result."""
    contents = [digest(r.text, [(c.name, c.arguments) for c in r.tool_calls]) for r in replies]
    order = sorted(range(len(replies)), key=lambda place: (contents[place], correct[place]))
    random.Random(seed).shuffle(order)
    return order


def _whole_texts(attempts: Sequence[Attempt]) -> tuple[Reply, ...]:
    return tuple(Reply(fit(replace(attempt, task=""), sys.maxsize).text) for attempt in attempts)


def _source(sample: Sample, *, first_run: bool) -> Given:
    """History and the daily budget count a sample's tokens once, in the run that follows it."""
    counts = first_run and sample.paid_now
    return Given(sample.reply if counts else replace(sample.reply, usage=Usage()), sample.model)
