"""The one pipeline: gathers a job's candidates, plays the schedule, and names the winner."""

import asyncio
import math
from contextlib import suppress
from typing import Any

from verifier.core.actions.effects import effect_of
from verifier.core.errors import LavError, UpstreamError, UpstreamTimeout
from verifier.core.pipeline.candidates import Candidates
from verifier.core.pipeline.checking import comparable_scores
from verifier.core.pipeline.ending import finish
from verifier.core.pipeline.engine import Engine
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.judging import Judging
from verifier.core.pipeline.sampling import Sampling
from verifier.core.pipeline.spending import unreported_usage
from verifier.core.pipeline.tasks import abandon
from verifier.core.pipeline.time_limits import TimeLimits
from verifier.core.runs import events
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import Run
from verifier.core.tournament.schedule import Standing
from verifier.core.tournament.schedules import schedule_for


async def select(engine: Engine, job: Job) -> RunRecord:
    """Raises the candidates' own error if none completed. A failing verifier only falls back."""
    with engine.open_run(job.record, *job.listeners) as run:
        await select_in(run, engine, job)
    return job.record


async def select_in(run: Run, engine: Engine, job: Job) -> None:
    """`select`, in a run that is open already. It is left open if no candidate completes."""
    if engine.llm.judges_alone(job.verifier):  # the job cannot know which model is embedded
        offers_tools = bool(job.record.conversation.tools)
        schedule = schedule_for(job.settings.schedule, offers_tools, judges_alone=True)
        job.record.settings = job.record.settings | {"schedule": schedule}
    for target in job.targets:
        # A download must not use up the deadline. If it fails, so will the calls that need it.
        with suppress(LavError):
            await engine.llm.ensure_ready(target, wait=True)
    await _Contest(engine, job, run).play()


class _Contest:
    def __init__(self, engine: Engine, job: Job, run: Run) -> None:
        self._breaker = engine.breaker
        self._job = job
        self._run = run
        self._limits = TimeLimits(job.settings.deadline_seconds, len(job.sources))
        self._sampling = Sampling(job)
        self._candidates = Candidates(engine.llm, job, run, self._limits, self._sampling.watch)
        self._judging = Judging(engine.llm, job, run)

    async def play(self) -> None:
        candidates, judging = self._candidates, self._judging
        try:
            while self._advance():
                await self._next_change()
                judging.collect()
                candidates.collect()
        finally:
            for task in (*candidates.running, *judging.running):
                abandon(task)
            self._account()
        if self._sampling.reason:
            self._run.emit(events.StandingsChanged([Standing(0, None)]))
            self._run.emit(events.RunFinished("skipped", 0, self._sampling.reason))
        elif candidates.complete:
            finish(self._run, self._job, candidates, judging)
        else:
            raise candidates.clearest_failure()

    def _advance(self) -> bool:
        """Starts whatever can start. False once there is nothing left to wait for."""
        candidates, judging, sampling = self._candidates, self._judging, self._sampling
        self._review_first()
        if sampling.reason:
            return False
        candidates.start(1 if sampling.holds_others else len(self._job.sources))
        if sampling.is_open:
            return True
        judging.enter({i: candidates.complete[i].reply for i in self._contenders()})
        if not candidates.running:
            self._limits.note_last_candidate()
            judging.close()
        if judging.is_over or self._limits.for_verdicts == 0:
            return False
        judging.start_verdicts()
        return True

    def _review_first(self) -> None:
        """Only the first candidate can make a step skipped, so that speed plays no part."""
        first, record = self._candidates.complete.get(0), self._run.record
        if first and record.conversation.tools and not record.effect:
            is_sound = first.passed and first.reply.finish in ("stop", "tool_calls")
            effect = effect_of(first.reply.tool_calls) if is_sound else "other"
            self._run.emit(events.EffectFound(effect))
            self._sampling.decide(effect)
        elif 0 in self._candidates.failures:
            self._sampling.decide("other")

    def _contenders(self) -> list[int]:
        """Checks' scores leave the verifier only those that tie for the top."""
        passed = self._candidates.passed
        scores = comparable_scores(passed)
        if self._candidates.running and (scores or not self._job.asks_verifier):
            return []
        leaders = [i for i in passed if not scores or scores[i] == max(scores.values())]
        return leaders if self._job.asks_verifier else leaders[:1]

    async def _next_change(self) -> None:
        awaited: list[asyncio.Future[Any]] = [*self._candidates.running, *self._judging.running]
        if self._sampling.is_open:
            awaited.append(self._sampling.named_a_writer)
        seconds = min(self._candidates.time_left, self._limits.for_verdicts)
        timeout = None if seconds == math.inf else seconds
        await asyncio.wait(awaited, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)

    def _account(self) -> None:
        job, run, failures = self._job, self._run, self._judging.failures
        if run.record.is_traffic:
            self._breaker.review(job.verifier, job.settings, run, failures.values())
        refused = {
            index
            for index, error in failures.items()
            if isinstance(error, UpstreamError) and not isinstance(error, UpstreamTimeout)
        }
        context_tokens = job.settings.verifier_context_tokens
        run.emit(unreported_usage(run.record, context_tokens, self._candidates.billed(), refused))
