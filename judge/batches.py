"""Judges a file. The file is a run that holds the totals, and each row is a run of its own."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any, Self

import msgspec
from msgspec import Struct, field

from judge.judging import EchoRun, judge_record
from judge.judgment import BATCH_KIND, Judgment
from judge.rewards import STAGES, Stage
from verifier.core.errors import LavError, UpstreamError
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.routes.route import Target
from verifier.core.runs.events import DetailChanged, RunFinished
from verifier.core.runs.record import Origin
from verifier.core.runs.run import Run
from verifier.services.runtime import Runtime
from verifier.storage.files.reading import Table

ROWS_AT_ONCE = 4
#: If this many rows fail before any succeeds, the judge is at fault and the file is stopped.
HOPELESS_AFTER = 8


class StageCount(Struct):
    """Replies whose weakest stage this is."""

    closed: int = 0  # below τ
    lowest: int = 0  # with both gates open

    @property
    def total(self) -> int:
        return self.closed + self.lowest


class Tally(Struct, kw_only=True):
    rows: int
    done: int = 0
    failed: int = 0  # rows in which no reply was judged
    replies: int = 0
    failed_replies: int = 0
    stages: dict[Stage, StageCount] = field(
        default_factory=lambda: {stage: StageCount() for stage in STAGES}
    )

    @classmethod
    def from_detail(cls, detail: dict[str, Any]) -> Self | None:
        return msgspec.convert(detail, cls) if detail else None

    def add(self, judgment: Judgment) -> None:
        standings = judgment.standings()
        self.done += 1
        self.failed += not standings
        self.replies += len(standings)
        self.failed_replies += len(judgment.failed)
        for standing in standings:
            if closed := standing.reward.closed_gate:
                self.stages[closed].closed += 1
            else:
                for stage in standing.reward.weakest:
                    self.stages[stage].lowest += 1


class Batch:
    def __init__(
        self, runtime: Runtime, name: str, cases: Table[Judgment], target: Target, origin: Origin
    ) -> None:
        self.tally = Tally(rows=len(cases.rows))
        detail = msgspec.to_builtins(self.tally) | {"problems": msgspec.to_builtins(cases.problems)}
        self.record = judge_record(target, origin, kind=BATCH_KIND, title=name, detail=detail)
        self._runtime = runtime
        self._cases = cases.rows
        self._target = target
        self._failure: Failure | None = None
        self._out_of_budget = False

    async def judge(self, on_row: Callable[[EchoRun], None] = lambda row: None) -> None:
        """Rows reach `on_row` as they end. Raises LavError unless the file was judged."""
        cases = iter(self._cases)
        with self._runtime.engine.open_run(self.record) as run:
            await self._runtime.llm.ensure_ready(self._target, wait=True)
            async with asyncio.TaskGroup() as workers:
                alone = self._target.route.capabilities.one_run_at_a_time
                for _worker in range(1 if alone else ROWS_AT_ONCE):
                    workers.create_task(self._work(cases, run, on_row))
            if self._out_of_budget:
                raise LavError(gettext_noop("Today's token budget is spent."))
            if self.tally.failed == self.tally.done or self.tally.done < self.tally.rows:
                raise UpstreamError(gettext_noop("The first rows all failed."), cause=self._failure)
            run.emit(RunFinished("selected"))

    async def _work(
        self, cases: Iterator[Judgment], run: Run, on_row: Callable[[EchoRun], None]
    ) -> None:
        for case in cases:
            if self._runtime.budget_is_spent:
                self._out_of_budget = True
                return
            row = EchoRun(
                self._runtime, case, self._target, self.record.origin, batch=run.record.id
            )
            await row.run()
            self._failure = row.record.failure or self._failure
            self.tally.add(case)
            run.emit(DetailChanged(msgspec.to_builtins(self.tally)))
            on_row(row)
            if self.tally.failed == self.tally.done >= HOPELESS_AFTER:
                return
