"""A run in progress: its record, its clock, and whoever listens to its events."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from types import TracebackType
from typing import Any, Self

from verifier.core.errors import failure_of
from verifier.core.runs.events import Event, RunFinished, RunStarted
from verifier.core.runs.record import Origin, RunRecord

log = logging.getLogger(__name__)

#: Called on the event loop after an event was applied. It must return at once.
Listener = Callable[[RunRecord, Event], None]

TITLE_LENGTH = 200


def new_record(origin: Origin, **fields: Any) -> RunRecord:
    # Ids sort by time, which keeps inserts at the end of their index.
    run_id = f"{time.time_ns() // 1_000_000:011x}{secrets.token_hex(5)}"
    record = RunRecord(id=run_id, origin=origin, created=datetime.now(UTC), **fields)
    record.title = as_title(record.title or record.conversation.task)
    return record


def as_title(text: str) -> str:
    return " ".join(text[: 4 * TITLE_LENGTH].split())[:TITLE_LENGTH]


class Run:
    """Use as a context manager, so that a run that fails or is cancelled still ends on record.

    It may be entered again by work that outlasts the first block. The last block to exit ends it.
    """

    def __init__(self, record: RunRecord, listeners: Iterable[Listener]) -> None:
        self.record = record
        self.listeners = list(listeners)
        self._started = time.monotonic()
        self._blocks = 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def emit(self, event: Event) -> None:
        if self.record.outcome != "running":
            return
        event.apply(self.record, round(self.elapsed, 4))
        for listener in self.listeners:
            try:
                listener(self.record, event)
            except Exception:  # no watcher may cost the client its answer
                log.exception("A run listener failed", extra={"run": self.record.id})

    def __enter__(self) -> Self:
        if not self._blocks:
            self.emit(RunStarted())
        self._blocks += 1
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._blocks -= 1
        if self._blocks:
            return
        if isinstance(error, asyncio.CancelledError | KeyboardInterrupt):
            self.emit(RunFinished("cancelled"))
        elif error is not None:
            self.emit(RunFinished("failed", failure=failure_of(error)))
