"""Works through a file's open rows, a few at a time, until it ends or is stopped."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Generic, Protocol, Self, TypeVar
from weakref import WeakKeyDictionary

import msgspec
from channels.db import database_sync_to_async

from verifier.core.errors import LavError, failure_of
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.routes.route import Target
from verifier.services.runtime import Runtime
from verifier.storage.batches import store
from verifier.storage.batches.models import Batch

ROWS_AT_ONCE = 4
#: This many failed rows in a row mean an outage, and stop the file.
OUTAGE_ROWS = 5
RENEW_SECONDS = 0.5

# Rows that queued inside the embedded model would use up their deadlines there.
_embedded_turns: WeakKeyDictionary[Runtime, asyncio.Lock] = WeakKeyDictionary()


class BudgetSpent(LavError):
    status = 429
    code = "budget_spent"


class Outcome(Protocol):
    """What became of a row."""

    @property
    def is_final(self) -> bool:
        """False where it met a provider's error, so that resuming tries it again."""

    @property
    def outage(self) -> Failure | str:
        """Why nothing was judged. Blank if something was, or if nothing had to be."""

    @property
    def was_judged(self) -> bool: ...


Stored = TypeVar("Stored", bound=Batch)
Example = TypeVar("Example")
Result = TypeVar("Result", bound=Outcome)


class BatchRunner(ABC, Generic[Stored, Example, Result]):
    """`claim` it, and then `run` it. A subclass says how a row is done."""

    result_type: type[Result]

    def __init__(
        self,
        runtime: Runtime,
        batch: Stored,
        examples: dict[int, Example],
        targets: Sequence[Target],
        calls_a_row: int,
    ) -> None:
        self.runtime = runtime
        self.batch = batch
        self.examples = examples
        self.results: dict[int, Result] = {}
        self.failure: Failure | None = None
        self._targets = targets
        self._calls_a_row = calls_a_row
        self._outage = 0

    @abstractmethod
    async def do_row(self, index: int) -> Result: ...

    @abstractmethod
    async def wrap_up(self) -> None:
        """Called last, however it ended, with `batch.state` set and the lease still held."""

    def save(self, index: int) -> None:
        """Called in a thread, with the row's runs already in history."""
        result = self.results[index]
        store.save_result(self.batch, index, result, is_final=result.is_final)

    @property
    def open_rows(self) -> list[int]:
        """New rows come before those to try again, which may well fail again."""
        again = [index for index, result in self.results.items() if not result.is_final]
        return [index for index in self.examples if index not in self.results] + again

    @property
    def stores_content(self) -> bool:
        return self.batch.has_content and self.runtime.config.current.history.store_content

    async def claim(self) -> Self:
        await database_sync_to_async(store.claim)(self.batch)
        self.results = await database_sync_to_async(store.results_of)(self.batch, self.result_type)
        return self

    async def run(
        self, at_once: int = ROWS_AT_ONCE, on_row: Callable[[int], object] = lambda index: None
    ) -> None:
        """Leaves `batch.state` as done, stopped, or failed with a `failure`."""
        state = "stopped"
        work = asyncio.create_task(self._work(at_once, on_row))
        try:
            while not (await asyncio.wait([work], timeout=RENEW_SECONDS))[0]:
                if not await database_sync_to_async(store.renew)(self.batch):
                    return
            work.result()
            state = "done"
        except Exception as error:
            state, self.failure = "failed", failure_of(error)
            if not isinstance(error, LavError):
                raise
        finally:
            work.cancel()
            await asyncio.wait([work])
            await self._release(state)

    async def _release(self, state: str) -> None:
        batch = self.batch
        batch.state, batch.error = state, str(self.failure or "")
        batch.failure = msgspec.to_builtins(self.failure)
        await self.wrap_up()
        await self.runtime.recorder.flush()
        await database_sync_to_async(store.release)(batch)

    async def _work(self, at_once: int, on_row: Callable[[int], object]) -> None:
        if not self.open_rows:
            return
        for target in self._targets:
            await self.runtime.llm.ensure_ready(target, wait=True)
        rows = iter(self.open_rows)
        try:
            async with asyncio.TaskGroup() as workers:
                for _worker in range(self._room(at_once)):
                    workers.create_task(self._take_rows(rows, on_row))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    def _room(self, at_once: int) -> int:
        """Under a route's own limit, only as many rows as can run without queueing."""
        limits = [target.route.concurrency for target in self._targets]
        return max(1, min([at_once, *(limit // self._calls_a_row for limit in limits if limit)]))

    def _turn(self) -> AbstractAsyncContextManager[None]:
        if any(target.route.capabilities.one_run_at_a_time for target in self._targets):
            return _embedded_turns.setdefault(self.runtime, asyncio.Lock())
        return nullcontext()

    async def _take_rows(self, rows: Iterator[int], on_row: Callable[[int], object]) -> None:
        for index in rows:
            async with self._turn():
                if self.runtime.budget_is_spent:
                    raise BudgetSpent(gettext_noop("Today's budget is spent."))
                result = await self.do_row(index)
            is_new = index not in self.results
            self.results[index] = result
            await _to_the_end(self._keep(index, on_row))
            if is_new:
                self._watch_for_outage(result)

    async def _keep(self, index: int, on_row: Callable[[int], object]) -> None:
        await self.runtime.recorder.flush()
        await database_sync_to_async(self.save)(index)
        on_row(index)

    def _watch_for_outage(self, result: Result) -> None:
        if cause := result.outage:
            self._outage += 1
        elif result.was_judged:
            self._outage = 0
        if self._outage >= OUTAGE_ROWS and isinstance(cause, Failure):
            message = gettext_noop("Stopped after %(count)s failed rows in a row.")
            raise LavError(message, {"count": OUTAGE_ROWS}, cause=cause)


async def _to_the_end(work: Coroutine[None, None, None]) -> None:
    """A row that was paid for is stored even if the file is stopped meanwhile."""
    task = asyncio.create_task(work)
    try:
        await asyncio.shield(task)
    finally:
        await asyncio.wait([task])
