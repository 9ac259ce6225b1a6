"""Works through an evaluation's open rows, a few at a time, until it ends or is stopped."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Self
from weakref import WeakKeyDictionary

from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from django.utils.translation import gettext as _

from verifier.core.errors import LavError
from verifier.core.i18n import gettext_noop
from verifier.evaluation import store
from verifier.evaluation.call_cache import CallCache
from verifier.evaluation.examples import Example, choose_rows, read_examples
from verifier.evaluation.judging import evaluate_row
from verifier.evaluation.models import Evaluation
from verifier.evaluation.plan import Options, make_plan
from verifier.evaluation.report import build_report
from verifier.evaluation.results import RowResult
from verifier.services.runtime import Runtime

ROWS_AT_ONCE = 4
#: This many failed rows in a row mean an outage, and stop the evaluation.
OUTAGE_ROWS = 5
RENEW_SECONDS = 0.5

# Rows that queued inside the embedded model would use up their deadlines there.
_embedded_turns: WeakKeyDictionary[Runtime, asyncio.Lock] = WeakKeyDictionary()


class Runner:
    """Make one with `for_file` or `resuming`, which claim the evaluation, and then `run` it."""

    def __init__(
        self, runtime: Runtime, evaluation: Evaluation, examples: dict[int, Example]
    ) -> None:
        self.evaluation = evaluation
        self.plan = store.plan_of(evaluation)
        self.results: dict[int, RowResult] = {}
        self.cache = CallCache(runtime, evaluation)
        self._runtime = runtime
        self._examples = examples
        self._targets = self.plan.targets(runtime)
        self._outage = 0

    @classmethod
    async def for_file(cls, runtime: Runtime, name: str, data: bytes, options: Options) -> Self:
        """The same rows with the same options resume the evaluation that they began."""
        # Unlike `asyncio.to_thread`, this keeps the request's language for the messages.
        table = await sync_to_async(read_examples, thread_sensitive=False)(data, options.match)
        seed = runtime.config.current.settings.seed if options.seed is None else options.seed
        examples = await asyncio.to_thread(
            choose_rows, table.rows, options.limit, options.sample, seed
        )
        plan = make_plan(runtime, options, generates=not all(e.candidates for e in examples))
        evaluation = await database_sync_to_async(store.find_or_create)(
            name,
            examples,
            table.problems,
            plan,
            fresh=options.fresh,
            store_content=runtime.config.current.history.store_content,
        )
        return await cls(runtime, evaluation, dict(enumerate(examples)))._claim()

    @classmethod
    async def resuming(cls, runtime: Runtime, evaluation: Evaluation) -> Self:
        examples = await database_sync_to_async(store.open_examples)(evaluation)
        runner = cls(runtime, evaluation, examples)
        if runner.plan.identify(runtime) != runner.plan.identity:
            raise store.CannotStart(_("A provider has changed since it began. Start a new one."))
        return await runner._claim()

    @property
    def open_rows(self) -> list[int]:
        """New rows come before those to try again, which may well fail again."""
        again = [index for index, result in self.results.items() if not result.is_final]
        return [index for index in self._examples if index not in self.results] + again

    async def run(
        self, at_once: int = ROWS_AT_ONCE, on_row: Callable[[], object] = lambda: None
    ) -> None:
        """Leaves `evaluation.state` as done, stopped, or failed with an `error`."""
        state, error = "stopped", ""
        work = asyncio.create_task(self._work(at_once, on_row))
        try:
            while not (await asyncio.wait([work], timeout=RENEW_SECONDS))[0]:
                if not await database_sync_to_async(store.renew)(self.evaluation):
                    return
            state, error = "failed", _("An internal error stopped it. See the log.")
            work.result()
            state, error = "done", ""
        except LavError as failure:
            error = str(failure)
        finally:
            work.cancel()
            await asyncio.wait([work])
            await self._release(state, error)

    async def _claim(self) -> Self:
        await database_sync_to_async(store.claim)(self.evaluation)
        self.results = await database_sync_to_async(store.results_of)(self.evaluation)
        return self

    async def _release(self, state: str, error: str) -> None:
        await self.cache.settle()
        await self._runtime.recorder.flush()
        self.evaluation.state, self.evaluation.error = state, error
        results = list(self.results.values())
        if report := await asyncio.to_thread(build_report, self.plan, results, {}):
            best = report.variants[report.best]
            self.evaluation.headline = {
                "pass_at_1": report.pass_at_1,
                "selected": best.selected,
                "troubled": any(v.fallbacks or v.failed_verdicts for v in report.variants),
            }
        await database_sync_to_async(store.release)(self.evaluation)

    async def _work(self, at_once: int, on_row: Callable[[], object]) -> None:
        if not self.open_rows:
            return
        for target in self._targets:
            await self._runtime.llm.ensure_ready(target, wait=True)
        rows = iter(self.open_rows)
        try:
            async with asyncio.TaskGroup() as workers:
                for _worker in range(self._room(at_once)):
                    workers.create_task(self._take_rows(rows, on_row))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    def _room(self, at_once: int) -> int:
        """Under a route's own limit, only as many rows as can run without queueing."""
        given = (len(example.candidates) for example in self._examples.values())
        widest = max(len(self.plan.generators), *given)
        limits = [t.route.concurrency // widest for t in self._targets if t.route.concurrency]
        return max(1, min([at_once, *limits]))

    def _turn(self) -> AbstractAsyncContextManager[None]:
        if any(target.route.capabilities.one_run_at_a_time for target in self._targets):
            return _embedded_turns.setdefault(self._runtime, asyncio.Lock())
        return nullcontext()

    async def _take_rows(self, rows: Iterator[int], on_row: Callable[[], object]) -> None:
        runtime, evaluation = self._runtime, self.evaluation
        for index in rows:
            async with self._turn():
                if runtime.budget_is_spent:
                    raise LavError(gettext_noop("Today's token budget is spent."))
                result = await evaluate_row(
                    runtime, self.cache, self.plan, evaluation.id, index, self._examples[index]
                )
            is_new = index not in self.results
            self.results[index] = result
            await database_sync_to_async(store.save_result)(evaluation, index, result)
            on_row()
            if is_new:
                self._watch_for_outage(result)

    def _watch_for_outage(self, result: RowResult) -> None:
        if result.error or result.outage:
            self._outage += 1
        elif any(trial.verdicts for trial in result.trials):
            self._outage = 0
        if self._outage >= OUTAGE_ROWS:
            raise LavError(
                _("Stopped after %(count)s failed rows in a row. %(error)s")
                % {"count": OUTAGE_ROWS, "error": result.error or result.outage}
            )
