"""Judges a file. The file is a run that holds the totals, and each row is a run of its own."""

from collections.abc import Callable
from typing import Any, Self

import msgspec
from channels.db import database_sync_to_async
from django.db import transaction

from judge import store
from judge.judging import EchoRun, judge_record
from judge.judgment import BATCH_KIND, Judgment
from judge.models import EchoFile
from judge.tally import JudgedRow, Tally
from verifier.core.errors import UpstreamError
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.routes.route import Target
from verifier.core.runs.events import DetailChanged, RunFinished
from verifier.core.runs.record import Origin
from verifier.core.runs.run import Run
from verifier.services.batches import ROWS_AT_ONCE, BatchRunner
from verifier.services.runtime import Runtime
from verifier.storage.batches.store import open_examples
from verifier.storage.files.reading import Table
from verifier.storage.history.owners import this_process

#: The file's run holds this many of its bad rows. Downloads list them all.
PROBLEMS_SHOWN = 500


class FileRunner(BatchRunner[EchoFile, Judgment, JudgedRow]):
    """Make one with `for_table` or `resuming`, which claim the file."""

    result_type = JudgedRow
    _run: Run

    def __init__(
        self,
        runtime: Runtime,
        file: EchoFile,
        cases: dict[int, Judgment],
        target: Target,
        origin: Origin,
    ) -> None:
        widest = max((len(case.entries) for case in cases.values()), default=1)
        super().__init__(runtime, file, cases, [target], widest)
        self.tally = Tally(rows=file.total, bad=len(file.bad_rows))
        self._target = target
        self._origin: Origin = origin
        self._counted: dict[int, JudgedRow] = {}

    @classmethod
    async def for_table(
        cls,
        runtime: Runtime,
        name: str,
        cases: Table[Judgment],
        target: Target,
        origin: Origin,
        *,
        fresh: bool = False,
    ) -> Self:
        """The same rows with the same judge resume a file that is unfinished."""
        totals = msgspec.to_builtins(Tally(rows=len(cases.rows)))
        record = judge_record(target, origin, kind=BATCH_KIND, title=name, detail=totals)
        record.owner = this_process()
        file = await database_sync_to_async(store.find_or_create)(
            record, cases, fresh=fresh, store_content=runtime.config.current.history.store_content
        )
        return await cls(runtime, file, dict(enumerate(cases.rows)), target, origin).claim()

    @classmethod
    async def resuming(cls, runtime: Runtime, file: EchoFile, target: Target) -> Self:
        cases = await database_sync_to_async(open_examples)(file, Judgment)
        return await cls(runtime, file, cases, target, "dashboard").claim()

    async def run(
        self, at_once: int = ROWS_AT_ONCE, on_row: Callable[[int], object] = lambda index: None
    ) -> None:
        def publish(index: int) -> None:
            self._run.emit(DetailChanged(self._totals()))
            on_row(index)

        for index in self.results:
            self._count(index)
        file = self.batch
        problems = file.bad_rows[:PROBLEMS_SHOWN]
        record = judge_record(self._target, self._origin, kind=BATCH_KIND, title=file.name)
        record.id, record.detail = file.pk, self._totals() | {"problems": problems}
        with self.runtime.engine.open_run(record) as self._run:
            await super().run(at_once, publish)

    async def do_row(self, index: int) -> JudgedRow:
        # What an earlier try got for some of the replies is not paid for again.
        earlier = await self.judgment_of(index) if index in self.results else None
        case = self.examples[index] = (earlier or self.examples[index]).reopened()
        row = EchoRun(self.runtime, case, self._target, self._origin, batch=self.batch.pk)
        await row.run()
        return JudgedRow.of(case, row.record.id, stores_content=self.stores_content)

    async def judgment_of(self, index: int) -> Judgment | None:
        """From history, for a row that has a result."""
        run = await self.runtime.find_run(self.results[index].run)
        return Judgment.from_detail(run.detail) if run else None

    def save(self, index: int) -> None:
        self._count(index)
        with transaction.atomic():
            super().save(index)
            store.save_totals(self.batch.pk, self._totals())

    async def wrap_up(self) -> None:
        if self.batch.state == "stopped":
            self._run.emit(RunFinished("cancelled"))
            return
        self.failure = self.failure or self._shortfall()
        self._run.emit(RunFinished("failed" if self.failure else "selected", failure=self.failure))

    def _shortfall(self) -> Failure | None:
        """Why a file whose every row was tried is still not done."""
        if again := self.open_rows:
            message = gettext_noop("Some replies met an error. Resuming tries them again.")
            return Failure(UpstreamError.code, message, cause=self.results[again[0]].failure)
        if not self.tally.replies:
            message = gettext_noop("No reply could be judged.")
            return Failure(UpstreamError.code, message, cause=self.results[0].failure)
        return None

    def _count(self, index: int) -> None:
        if earlier := self._counted.get(index):
            self.tally.add(earlier, -1)
        self._counted[index] = self.results[index]
        self.tally.add(self.results[index])

    def _totals(self) -> dict[str, Any]:
        totals: dict[str, Any] = msgspec.to_builtins(self.tally)
        return totals
