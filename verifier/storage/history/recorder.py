"""Writes runs to the database from one thread, so that no answer ever waits for storage."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from django.db import InterfaceError, OperationalError, connection, transaction
from msgspec.structs import replace

from verifier.core.health import Problems
from verifier.core.runs.events import Event, RunFinished, RunStarted
from verifier.core.runs.record import RunRecord
from verifier.storage.history.indexing import index_a_long_run
from verifier.storage.history.redaction import without_content
from verifier.storage.history.rows import save_runs
from verifier.storage.history.tallies import Pricing, note_sessions, tally

log = logging.getLogger(__name__)

BATCH_SECONDS = 0.2
BATCH_RUNS = 200
#: Of each batch's time, how much may go to indexing long runs. Storing runs comes first.
INDEXING_SECONDS = 0.1
RETRY_SECONDS = 1.0
FLUSH_SECONDS = 2.0
#: While the database is down, runs wait in memory. Past these limits the next ones lose their
#: content, and then are dropped, so that an outage cannot use up the gateway's memory.
BACKLOG_WITH_CONTENT = 2_000
BACKLOG_CHARACTERS = 200_000_000  # an agent's run holds its whole conversation
BACKLOG = 50_000


class Recorder:
    def __init__(
        self, stores_content: Callable[[], bool], dollars_for: Pricing, problems: Problems
    ) -> None:
        self._stores_content = stores_content
        self._dollars_for = dollars_for
        self._problems = problems
        self._pending: dict[str, RunRecord] = {}
        self._writing: dict[str, RunRecord] = {}
        self._waiting_characters = 0  # since the database went down
        self._flushes: list[Future[None]] = []
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._closing = False
        self._has_indexed_all = False
        self._thread = threading.Thread(target=self._work, name="recorder", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self, timeout: float = 30) -> None:
        """Writes what is left, and ends the thread."""
        self._closing = True
        self._wake.set()
        self._thread.join(timeout)
        with self._lock:
            lost = len(self._writing | self._pending)
        if lost:
            log.error("Stopping with %d run(s) that could not be stored.", lost)

    def on_event(self, record: RunRecord, event: Event) -> None:
        if isinstance(event, RunStarted):
            record = replace(record, candidates=[], verdicts=[])  # the original keeps changing
        elif not isinstance(event, RunFinished):
            return
        backlog = len(self._pending)
        if backlog >= BACKLOG:
            self._problems.report("dropped", "History is missing runs that could not be stored.")
            return
        if not (self._stores_content() and self._has_room_for(record)):
            record = without_content(record)
        with self._lock:
            self._pending[record.id] = record

    def unwritten(self, run_id: str) -> RunRecord | None:
        with self._lock:
            return self._pending.get(run_id) or self._writing.get(run_id)

    async def flush(self) -> None:
        """Waits, but not for long, until the runs so far can be read from the database."""
        done = Future[None]()
        with self._lock:
            if not (self._pending or self._writing) or self._problems.has("storage"):
                return
            self._flushes.append(done)
        self._wake.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(done)), FLUSH_SECONDS)

    def _has_room_for(self, record: RunRecord) -> bool:
        if not self._problems.has("storage"):
            self._waiting_characters = 0
            return True
        if record.outcome != "running":
            turns = record.conversation.turns
            texts = (text for turn in turns for text in (turn.text, *turn.images))
            self._waiting_characters += sum(map(len, texts))
        few = len(self._pending) < BACKLOG_WITH_CONTENT
        return few and self._waiting_characters <= BACKLOG_CHARACTERS

    def _work(self) -> None:
        started = time.monotonic()
        while True:
            self._wake.wait(started + BATCH_SECONDS - time.monotonic())
            self._wake.clear()
            started = time.monotonic()
            closing = self._closing
            with self._lock:
                self._writing, self._pending = self._pending, {}
                flushes, self._flushes = self._flushes, []
            written = self._write_and_index(until=started + INDEXING_SECONDS)
            for flush in flushes:
                flush.set_result(None)
            if closing:
                connection.close()
                return
            if not written:
                time.sleep(RETRY_SECONDS)

    def _write_and_index(self, until: float) -> bool:
        batch = dict(self._writing)
        records = list(batch.values())
        try:
            for start in range(0, len(records), BATCH_RUNS):
                self._write(records[start : start + BATCH_RUNS])
        except (OperationalError, InterfaceError) as error:
            self._problems.report("storage", f"History cannot be stored for now: {error}")
            connection.close()
            with self._lock:
                self._pending, self._writing = self._writing | self._pending, {}
            return False
        if records:
            self._problems.resolve("storage")
            self._has_indexed_all = False
        self._index(batch, until)
        return True

    def _index(self, batch: dict[str, RunRecord], until: float) -> None:
        try:
            while not self._has_indexed_all:
                self._has_indexed_all = not index_a_long_run(batch)
                if time.monotonic() > until:
                    return
        except Exception:  # it is tried again after the next run is stored
            log.exception("A long run could not be indexed for search")
            self._has_indexed_all = True
            connection.close()

    def _write(self, records: list[RunRecord], last_try: bool = False) -> None:
        try:
            with transaction.atomic():
                save_runs(records)
                note_sessions(records)
                tally(
                    [record for record in records if record.outcome != "running"], self._dollars_for
                )
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            if not last_try:  # one bad run must not take its batch with it
                for record in records:
                    self._write([record], last_try=True)
                return
            log.exception("A run could not be stored", extra={"run": records[0].id})
            self._problems.report("dropped", "History is missing runs that could not be stored.")
        with self._lock:
            for record in records:
                del self._writing[record.id]
