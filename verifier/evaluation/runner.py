"""Starts, resumes and runs an evaluation."""

import asyncio
from dataclasses import replace
from typing import Self

from channels.db import database_sync_to_async
from django.utils.translation import gettext as _

from verifier.core.settings.prices import PriceTable
from verifier.evaluation import store
from verifier.evaluation.call_cache import CallCache
from verifier.evaluation.examples import Example, choose_rows
from verifier.evaluation.grading.formulas import FormulaChecker
from verifier.evaluation.judging import RowEvaluator
from verifier.evaluation.models import Evaluation
from verifier.evaluation.plan import Options, make_plan
from verifier.evaluation.report import build_report
from verifier.evaluation.results import RowResult
from verifier.services.batches import BatchRunner
from verifier.services.runtime import Runtime
from verifier.storage.batches.store import CannotStart, open_examples
from verifier.storage.files.reading import Table


class Runner(BatchRunner[Evaluation, Example, RowResult]):
    """Make one with `for_table` or `resuming`, which claim the evaluation."""

    result_type = RowResult

    def __init__(
        self, runtime: Runtime, evaluation: Evaluation, examples: dict[int, Example]
    ) -> None:
        self.plan = store.plan_of(evaluation)
        widths = [len(self.plan.generators), *(e.size for e in examples.values())]
        super().__init__(runtime, evaluation, examples, self.plan.targets(runtime), max(widths))
        self.cache = CallCache(evaluation, lambda: self.stores_content)
        self._evaluator = RowEvaluator(runtime, self.plan, self.cache, FormulaChecker())

    @classmethod
    async def for_table(
        cls, runtime: Runtime, name: str, table: Table[Example], options: Options
    ) -> Self:
        """The same rows with the same options resume the evaluation that they began."""
        seed = runtime.config.current.settings.seed if options.seed is None else options.seed
        examples = await asyncio.to_thread(
            choose_rows, table.rows, options.limit, options.sample, seed
        )
        plan = make_plan(runtime, options, generates=not all(e.size for e in examples))
        evaluation = await database_sync_to_async(store.find_or_create)(
            name,
            replace(table, rows=examples),
            plan,
            fresh=options.fresh,
            store_content=runtime.config.current.history.store_content,
        )
        return await cls(runtime, evaluation, dict(enumerate(examples))).claim()

    @classmethod
    async def resuming(cls, runtime: Runtime, evaluation: Evaluation) -> Self:
        examples = await database_sync_to_async(open_examples)(evaluation, Example)
        runner = cls(runtime, evaluation, examples)
        if runner.plan.identify(runtime) != runner.plan.identity:
            raise CannotStart(detail=_("A provider has changed since it began. Start a new one."))
        return await runner.claim()

    async def do_row(self, index: int) -> RowResult:
        return await self._evaluator.evaluate(index, self.examples[index])

    async def wrap_up(self) -> None:
        await self.cache.settle()
        await asyncio.to_thread(self._evaluator.formulas.close)
        results = list(self.results.values())
        if report := await asyncio.to_thread(build_report, self.plan, results, PriceTable()):
            headline = {
                "pass_at_1": report.pass_at_1,
                "selected": report.variants[report.best].selected,
                "troubled": any(v.fallbacks or v.failed_verdicts for v in report.variants),
            }
            await Evaluation.objects.filter(id=self.batch.id).aupdate(headline=headline)
