"""Plays a job's schedule: starts the verdicts that it asks for, and gives it their results."""

import asyncio
from collections.abc import Mapping

from verifier.core.answers.results import result_of
from verifier.core.llm.client import LlmClient
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.tasks import as_lav_error
from verifier.core.pipeline.warming import Warming
from verifier.core.runs import events
from verifier.core.runs.run import Run
from verifier.core.tournament.full import FullSchedule
from verifier.core.tournament.schedule import Match, Rewards, Rules, Standing, Stop
from verifier.core.tournament.schedules import SCHEDULES
from verifier.core.verdicts.asking import Verifier
from verifier.core.verdicts.equality import fingerprint
from verifier.core.wire.reply import Reply


class Judging:
    def __init__(self, llm: LlmClient, job: Job, run: Run) -> None:
        self.running: dict[asyncio.Task[Rewards | None], Match] = {}
        self.entered: dict[int, Reply] = {}
        self._job = job
        self._run = run
        self._verifier = Verifier(
            llm,
            job.verifier,
            job.settings,
            run,
            job.cache,
            requirements=job.requirements,
            evidence=job.evidence,
        )
        self.failures = self._verifier.failures
        self._schedule = SCHEDULES[run.record.settings["schedule"]](self._rules(len(job.sources)))
        self._warming = Warming(min(job.prompt_tokens, job.settings.verifier_context_tokens))
        self._closed = False

    @property
    def stop(self) -> Stop | None:
        return self._schedule.stop

    @property
    def is_over(self) -> bool:
        return self.stop is not None or (self._closed and not self.entered)

    @property
    def full_calls(self) -> int:
        """Schedule `full` does not judge identical answers either, so nothing is saved on them."""
        entries = 0 if self.stop == "identical" else len(self.entered)
        return FullSchedule.most_calls(self._rules(entries))

    def standings(self) -> list[Standing]:
        return self._schedule.standings() if self.entered else []

    def enter(self, contenders: Mapping[int, Reply]) -> None:
        if new := {i: reply for i, reply in contenders.items() if i not in self.entered}:
            self.entered |= new
            task = self._run.record.conversation.task
            # The end of a whole attempt is some command's output, not its result.
            results = {} if self._job.evidence else {i: result_of(r, task) for i, r in new.items()}
            self._schedule.enter({i: fingerprint(reply) for i, reply in new.items()}, results)

    def close(self) -> None:
        if self.entered and not self._closed:
            self._schedule.close()
        self._closed = True

    def start_verdicts(self) -> None:
        matches = self._schedule.next_matches()
        is_alone = self._closed and len(matches) == 1 and not self._run.record.verdicts
        for match in matches:
            self._run.emit(events.VerdictPlanned(match))
            self.running[asyncio.create_task(self._judge(match, is_alone))] = match

    def collect(self) -> None:
        """Every verdict that has returned counts, even if an earlier one settled the result."""
        done = [task for task in self.running if task.done()]
        for task in done:
            match = self.running.pop(task)
            if error := task.exception():
                failure = as_lav_error(error, self._run).failure
                self._run.emit(events.VerdictFailed(match.id, failure))
            self._schedule.record(match, None if error else task.result())
        if done:
            self._run.emit(events.StandingsChanged(self.standings()))

    async def _judge(self, match: Match, is_alone: bool) -> Rewards | None:
        shown = [self.entered[index] for index in match.candidates]
        async with self._warming.turn(self._job.verifier) as on_first_token:
            # Watching for a first token makes the call a stream, which a lone one does not need.
            return await self._verifier.judge(match, shown, None if is_alone else on_first_token)

    def _rules(self, candidates: int) -> Rules:
        settings = self._job.settings
        return Rules(
            candidates=candidates,
            pivots=settings.pivots,
            repeats=settings.repeats,
            seed=settings.seed,
            deterministic=self._verifier.scoring == "choice",
        )
