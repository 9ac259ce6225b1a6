"""The long-lived parts of one LAV process, wired together once."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager
from contextvars import Context
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import httpx
from channels.db import database_sync_to_async
from django.conf import settings

from verifier.core.embedded.model import EmbeddedModel
from verifier.core.embedded.status import TerminalProgress
from verifier.core.errors import LavError
from verifier.core.health import Problems
from verifier.core.llm.client import LlmClient
from verifier.core.llm.transports import Transports
from verifier.core.pipeline.engine import Engine
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import Listener, Run
from verifier.services.budgets import Budgets
from verifier.services.live.board import Board
from verifier.services.tracing.start import start_tracing
from verifier.storage.config.store import ConfigStore
from verifier.storage.history.deletion import apply_retention
from verifier.storage.history.owners import this_process, watch_owners
from verifier.storage.history.recorder import Recorder
from verifier.storage.history.rows import load_run
from verifier.storage.keys.requester import current_key, requester
from verifier.storage.periodic import PeriodicThread
from verifier.storage.sessions.attribution import RelayedToolCalls

if TYPE_CHECKING:
    from verifier.services.tracing.spans import Tracing

log = logging.getLogger(__name__)

T = TypeVar("T")


class _MeteredEngine(Engine):
    """All spending happens in runs, so this one place holds a client key to its budget."""

    def __init__(self, llm: LlmClient, listeners: Sequence[Listener], budgets: Budgets) -> None:
        super().__init__(llm, listeners, this_process())
        self._budgets = budgets

    def open_run(self, record: RunRecord, *listeners: Listener) -> Run:
        if key := current_key():
            self._budgets.check_key(key)
            record.client_key = key
        return super().open_run(record, *listeners)


class Runtime:
    def __init__(self, transport: httpx.AsyncBaseTransport) -> None:
        self.problems = Problems()
        self.config = ConfigStore(lambda: self.engine.forget_failures())
        self.local = EmbeddedModel(
            settings.LAV_LOCAL_MODEL,
            settings.LAV_HOME / "models",
            TerminalProgress().show,
        )
        self.llm = LlmClient(transport, self.local, lambda: self.config.current.identity)
        self.tool_calls = RelayedToolCalls()
        self.budgets = Budgets(self.config, self.problems)
        self.recorder = Recorder(
            lambda: self.config.current.history.store_content,
            self.budgets.dollars_for,
            self.problems,
        )
        self.board = Board(self.problems, self.cancel)
        listeners = [self.budgets.on_event, self.recorder.on_event, self.board.on_event]
        self.engine: Engine = _MeteredEngine(self.llm, listeners, self.budgets)
        self.transport = transport
        self._threads: list[PeriodicThread] = []
        self._tasks: dict[str, asyncio.Task[Any]] = {}
        self._tracing: Tracing | None = None
        self._starting: asyncio.Task[None] | None = None

    async def start(self, *, serving: bool = True) -> None:
        self._starting = self._starting or asyncio.create_task(self._start(serving))
        if not self._starting.done():
            await asyncio.shield(self._starting)
        self._starting.result()

    async def close(self) -> None:
        """Cancels background work, and stores every run."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        await self.board.close()
        await self.local.close()
        await self.transport.aclose()
        for thread in self._threads:
            await asyncio.to_thread(thread.close)
        if self._threads:
            await asyncio.to_thread(self.recorder.close)
        if self._tracing:
            await asyncio.to_thread(self._tracing.close)

    @property
    def budget_is_spent(self) -> bool:
        return self.budgets.is_spent()

    async def find_run(self, run_id: str) -> RunRecord | None:
        """A run that is in flight, or else stored, or else waiting to be."""
        live = self.board.get(run_id)
        if live and live.outcome == "running":
            return live
        await self.recorder.flush()
        return self.recorder.unwritten(run_id) or await database_sync_to_async(load_run)(run_id)

    def spawn(self, work: Coroutine[Any, Any, T], *, key: str) -> asyncio.Task[T]:
        """Runs `work` beyond the request that asked for it, until it ends or `cancel(key)`."""

        def forget(task: asyncio.Task[T]) -> None:
            if self._tasks.get(key) is task:
                del self._tasks[key]
            error = None if task.cancelled() else task.exception()
            if error and not isinstance(error, LavError):  # a LavError is on the run's record
                log.error("Background work failed", exc_info=error, extra={"run": key})

        # A fresh context: the request's would tie database calls to a thread that is about to end.
        context = Context()
        context.run(requester.set, requester.get())
        task = self._tasks[key] = asyncio.create_task(work, context=context)
        task.add_done_callback(forget)
        return task

    def cancel(self, key: str) -> bool:
        return key in self._tasks and self._tasks[key].cancel()

    async def _start(self, serving: bool) -> None:
        await database_sync_to_async(self._follow_config)()
        self._threads = [
            PeriodicThread("read the settings", self._follow_config, 0.4, self.problems),
            PeriodicThread("check on running runs", watch_owners, 3, self.problems),
        ]
        if serving:
            self._threads.append(
                PeriodicThread("delete old runs", self._apply_retention, 60, self.problems)
            )
        self._tracing = start_tracing()
        if self._tracing:
            self.engine.listeners.append(self._tracing.on_event)
        self.recorder.start()
        for thread in self._threads:
            thread.start()
        await self.board.start(serving=serving)

    def _follow_config(self) -> None:
        self.config.refresh()
        self.budgets.refresh()

    def _apply_retention(self) -> None:
        apply_retention(self.config.current.history.retention_days)


@cache
def get_runtime() -> Runtime:
    return Runtime(Transports())


@asynccontextmanager
async def standalone() -> AsyncIterator[Runtime]:
    """The runtime of a command that runs without a server."""
    runtime = get_runtime()
    try:
        await runtime.start(serving=False)
        yield runtime
    finally:
        await runtime.close()
