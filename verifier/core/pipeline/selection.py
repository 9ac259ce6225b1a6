"""The one pipeline: gathers a job's candidates, plays the schedule, and names the winner."""

import asyncio
import logging
import statistics
import time
from contextlib import suppress
from functools import partial

from verifier.core.errors import (
    LavError,
    UpstreamError,
    UpstreamRefusal,
    UpstreamTimeout,
    failure_of,
)
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.pipeline.engine import Engine
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.spending import unreported_usage
from verifier.core.reasons import Reason
from verifier.core.runs import events
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import Run
from verifier.core.tournament.full import FullSchedule
from verifier.core.tournament.schedule import Match, Rewards, Rules
from verifier.core.tournament.schedules import SCHEDULES
from verifier.core.verdicts.asking import Verifier
from verifier.core.wire.protocol import Delta
from verifier.core.wire.reply import Reply

log = logging.getLogger(__name__)

# Once half the candidates are complete, the rest have this long from the start.
STRAGGLER_MEDIANS = 3
STRAGGLER_SECONDS = 60
_FOREVER = 86_400.0  # each call has a shorter limit of its own


async def select(engine: Engine, job: Job) -> RunRecord:
    """Raises the candidates' own error if none completed. A failing verifier only falls back."""
    with engine.open_run(job.record, *job.listeners) as run:
        await select_in(run, engine, job)
    return job.record


async def select_in(run: Run, engine: Engine, job: Job) -> None:
    """`select`, in a run that is open already. It is left open if no candidate completes."""
    for target in job.targets:
        # A download must not use up the deadline. If it fails, so will the calls that need it.
        with suppress(LavError):
            await engine.llm.ensure_ready(target, wait=True)
    run.emit(await _Contest(engine, job, run).play())


class _Contest:
    def __init__(self, engine: Engine, job: Job, run: Run) -> None:
        self._llm = engine.llm
        self._breaker = engine.breaker
        self._job = job
        self._run = run
        self._verifier = Verifier(engine.llm, job.verifier, job.settings, run, job.cache)
        self._schedule = SCHEDULES[job.settings.schedule](self._rules(len(job.sources)))
        self._started = time.monotonic()
        self._producing: dict[asyncio.Task[Reply], int] = {}
        self._judging: dict[asyncio.Task[Rewards | None], Match] = {}
        self._holding: set[asyncio.Task[bool]] = set()  # until `others_wanted` has returned
        self._replies: dict[int, Reply] = {}  # in order of completion
        self._durations: list[float] = []
        self._first_with: dict[str, int] = {}
        self._failures: dict[int, LavError] = {}

    async def play(self) -> events.RunFinished:
        job = self._job
        if job.others_wanted:
            self._holding.add(asyncio.create_task(job.others_wanted(self._run)))
        self._start_candidates(1 if self._holding else len(job.sources))
        try:
            while self._schedule.stop is None and self._time_left() != 0:
                self._start_verdicts()
                await asyncio.wait(
                    [*self._producing, *self._judging, *self._holding],
                    timeout=min(self._time_left(), self._straggler_time_left()),
                    return_when=asyncio.FIRST_COMPLETED,
                )
                self._take_verdicts()
                self._release_candidates()
                self._take_candidates()
        finally:
            for task in (*self._producing, *self._judging, *self._holding):
                _abandon(task)
            self._account()
        return self._ending()

    def _account(self) -> None:
        job, run, failures = self._job, self._run, self._verifier.failures
        if run.record.is_traffic:
            self._breaker.review(job.verifier, job.settings, run, failures.values())
        refused = {
            index
            for index, error in failures.items()
            if isinstance(error, UpstreamError) and not isinstance(error, UpstreamTimeout)
        }
        run.emit(unreported_usage(run.record, job.settings.verifier_context_tokens, refused))

    def _rules(self, candidates: int) -> Rules:
        settings = self._job.settings
        return Rules(
            candidates=candidates,
            pivots=settings.pivots,
            repeats=settings.repeats,
            seed=settings.seed,
            deterministic=self._verifier.scoring == "choice",
        )

    def _time_left(self) -> float:
        """The deadline applies only once there is an answer to return."""
        return self._until(self._job.settings.deadline_seconds) if self._replies else _FOREVER

    def _straggler_time_left(self) -> float:
        half = (len(self._job.sources) + 1) // 2
        if not self._producing or len(self._durations) < half:
            return _FOREVER
        usual = statistics.median(self._durations[:half])
        return self._until(max(STRAGGLER_SECONDS, STRAGGLER_MEDIANS * usual))

    def _until(self, seconds: float) -> float:
        return max(0, self._started + seconds - time.monotonic())

    def _start_candidates(self, total: int) -> None:
        for index in range(len(self._run.record.candidates), total):
            source = self._job.sources[index]
            self._run.emit(events.CandidateAdded(source.label))
            producing = source.produce(self._llm, index, partial(self._grew, index))
            self._producing[asyncio.create_task(producing)] = index

    def _grew(self, index: int, delta: Delta) -> None:
        self._run.emit(events.CandidateGrew(index, delta))

    def _release_candidates(self) -> None:
        for task in [task for task in self._holding if task.done()]:
            self._holding.remove(task)
            if task.result():
                self._start_candidates(len(self._job.sources))

    def _start_verdicts(self) -> None:
        for match in self._schedule.next_matches():
            self._run.emit(events.VerdictPlanned(match))
            verdict = self._verifier.judge(match, [self._replies[i] for i in match.candidates])
            self._judging[asyncio.create_task(verdict)] = match

    def _take_verdicts(self) -> None:
        done = [task for task in self._judging if task.done()]
        for task in done:
            match = self._judging.pop(task)
            if error := task.exception():
                self._run.emit(events.VerdictFailed(match.id, self._unexpected(error).failure))
            self._schedule.record(match, None if error else task.result())
        if done:
            self._run.emit(events.StandingsChanged(self._schedule.standings()))

    def _take_candidates(self) -> None:
        out_of_time = self._straggler_time_left() == 0
        ended = [task for task in self._producing if task.done() or out_of_time]
        fingerprints = {}
        for task in ended:
            index = self._producing.pop(task)
            if not task.done():
                _abandon(task)
                self._fail(
                    index,
                    UpstreamTimeout(gettext_noop("It took far longer than the other candidates.")),
                )
            elif error := task.exception():
                self._fail(index, error if isinstance(error, LavError) else self._unexpected(error))
            else:
                fingerprints[index] = self._complete(index, task.result())
        if fingerprints:
            self._schedule.enter(fingerprints)
        if not (self._producing or self._holding):
            if not self._replies:
                raise self._clearest_failure()
            self._schedule.close()

    def _complete(self, index: int, reply: Reply) -> str:
        self._replies[index] = reply
        self._durations.append(time.monotonic() - self._started)
        fingerprint = reply.fingerprint()
        first = self._first_with.setdefault(fingerprint, index)
        self._run.emit(events.CandidateCompleted(index, reply, None if first == index else first))
        return fingerprint

    def _fail(self, index: int, error: LavError) -> None:
        self._failures[index] = error
        self._run.emit(events.CandidateFailed(index, error.failure))

    def _unexpected(self, error: BaseException) -> LavError:
        """A fault of LAV's own in one call must not cost the client the other answers."""
        log.error("A call failed unexpectedly", exc_info=error, extra={"run": self._run.record.id})
        return LavError.of(failure_of(error))

    def _clearest_failure(self) -> LavError:
        """The provider's own error, if there is one, tells a client most about what to do."""
        failures = [self._failures[index] for index in sorted(self._failures)]
        return next(
            (error for error in failures if isinstance(error, UpstreamRefusal)), failures[0]
        )

    def _ending(self) -> events.RunFinished:
        stop, standings = self._schedule.stop, self._schedule.standings()
        self._run.emit(events.StandingsChanged(standings))
        # Schedule `full` does not judge identical answers either, so nothing is saved on them.
        in_full = (
            0 if stop == "identical" else FullSchedule.most_calls(self._rules(len(self._replies)))
        )
        self._run.emit(events.JudgingStopped(stop, in_full))
        verdicts = self._run.record.verdicts
        failure = next((verdict.failure for verdict in verdicts if verdict.failure), None)
        failure = failure and failure.within("verdict_failed", gettext_noop("A verdict failed."))
        judged = any(verdict.state == "scored" for verdict in verdicts)
        if judged or stop == "identical" or len(self._run.record.candidates) == 1:
            return events.RunFinished("selected", standings[0].candidate, failure=failure)
        if stop is None:
            reason = Reason.DEADLINE
            message = gettext_noop("The deadline passed before any verdict.")
            failure = failure or Failure(reason, message)
        elif stop == "alone":
            reason = Reason.ONE_SURVIVOR
            message = gettext_noop("Only one candidate completed.")
            failure = self._clearest_failure().failure.within(reason, message)
        else:
            reason = Reason.NO_VERDICT
        return events.RunFinished("fallback", next(iter(self._replies)), reason, failure)


def _abandon(task: asyncio.Task[object]) -> None:
    task.cancel()
    # Reading the exception keeps asyncio from logging one that nobody needs any more.
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
