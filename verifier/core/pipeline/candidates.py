"""Gathers a job's candidates, and has each checked as it completes."""

import asyncio
import math

from verifier.core.errors import LavError, UpstreamRefusal, UpstreamTimeout
from verifier.core.i18n import gettext_noop
from verifier.core.llm.client import LlmClient
from verifier.core.pipeline.checking import Checked, check
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.sources import OnDelta
from verifier.core.pipeline.tasks import abandon, as_lav_error
from verifier.core.pipeline.time_limits import TimeLimits
from verifier.core.pipeline.warming import Warming
from verifier.core.runs import events
from verifier.core.runs.record import CheckReport
from verifier.core.runs.run import Run
from verifier.core.verdicts.equality import fingerprint
from verifier.core.wire.protocol import Delta


class Candidates:
    def __init__(
        self, llm: LlmClient, job: Job, run: Run, limits: TimeLimits, on_first_grew: OnDelta
    ) -> None:
        self.running: dict[asyncio.Task[Checked], int] = {}
        self.complete: dict[int, Checked] = {}
        self.failures: dict[int, LavError] = {}
        self.met_deadline = True
        self._llm = llm
        self._job = job
        self._run = run
        self._limits = limits
        self._on_first_grew = on_first_grew
        self._warming = Warming(job.prompt_tokens)
        self._started = 0
        self._fingerprints: dict[int, str] = {}  # in order of completion

    @property
    def passed(self) -> dict[int, Checked]:
        """Those that compete, in the order of their numbers."""
        return {i: self.complete[i] for i in sorted(self.complete) if self.complete[i].passed}

    @property
    def time_left(self) -> float:
        """Until those that still stream are dropped. A check has a limit of its own."""
        if not self._streaming():
            return math.inf
        return min(self._limits.for_candidates, self._limits.for_stragglers)

    def start(self, total: int) -> None:
        """Starts those of the first `total` that have not started yet."""
        for index in range(self._started, total):
            if index == len(self._run.record.candidates):  # a shadow run has its first already
                self._run.emit(events.CandidateAdded(self._job.sources[index].label))
            self._limits.note_start()
            self.running[asyncio.create_task(self._produce(index))] = index
        self._started = max(self._started, total)

    def collect(self) -> None:
        """Takes those that have ended, and drops those that are out of time."""
        for task in [task for task in self.running if task.done()]:
            index = self.running.pop(task)
            if error := task.exception():
                self._fail(index, as_lav_error(error, self._run))
            else:
                checked = self.complete[index] = task.result()
                self._limits.note_reply(answers=checked.passed and not checked.reply.declined)
        if self.time_left == 0:
            self.met_deadline = self._limits.for_candidates > 0
            message = (
                gettext_noop("It took far longer than the other candidates.")
                if self.met_deadline
                else gettext_noop("It was not complete by the deadline.")
            )
            for task in self._streaming():
                abandon(task)
                self._fail(self.running.pop(task), UpstreamTimeout(message))

    def clearest_failure(self) -> LavError:
        """The provider's own error, if there is one, tells a client most about what to do."""
        failures = [self.failures[index] for index in sorted(self.failures)]
        return next(
            (error for error in failures if isinstance(error, UpstreamRefusal)), failures[0]
        )

    def billed(self) -> set[int]:
        """Those that a provider accepted, unless it took that back with an error of its own."""
        return {
            index
            for index, source in enumerate(self._job.sources)
            if source.accepted and not isinstance(self.failures.get(index), UpstreamRefusal)
        }

    def _streaming(self) -> list[asyncio.Task[Checked]]:
        return [task for task, index in self.running.items() if index not in self._fingerprints]

    async def _produce(self, index: int) -> Checked:
        source, emit = self._job.sources[index], self._run.emit
        async with self._warming.turn(source.target) as on_first_token:

            def grew(delta: Delta) -> None:
                self._limits.note_token()
                emit(events.CandidateGrew(index, delta))
                if on_first_token:
                    on_first_token()
                if index == 0:
                    self._on_first_grew(delta)

            reply = await source.produce(self._llm, index, grew)
        own = fingerprint(reply)
        same_as = next((i for i, other in self._fingerprints.items() if other == own), None)
        self._fingerprints[index] = own
        emit(events.CandidateCompleted(index, reply, same_as))
        checked = await check(self._job, index, reply)
        if checked.report != CheckReport():
            emit(events.CandidateChecked(index, checked.report))
        return checked

    def _fail(self, index: int, error: LavError) -> None:
        self.failures[index] = error
        self._run.emit(events.CandidateFailed(index, error.failure))
