"""The runs in flight: this process's own, and those that other processes report."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from channels.layers import InMemoryChannelLayer, get_channel_layer

from verifier.core.health import Problems
from verifier.core.runs.events import Event, RunFinished
from verifier.core.runs.record import RunRecord
from verifier.services.live.command_reporter import CommandReporter
from verifier.services.live.entries import Entry
from verifier.services.live.peers import Peers
from verifier.services.live.reports import SILENCE_SECONDS, Reporter, RunsUpdate

#: A finished run is kept briefly, so that a page sees one that ended between two updates.
LINGER_SECONDS = 5.0
MOST_LINGERING = 40
MOST_FOREIGN = 1000


class Board:
    def __init__(self, problems: Problems, cancel: Callable[[str], bool]) -> None:
        self._problems = problems
        self._cancel = cancel
        self._own: dict[str, Entry] = {}
        self._foreign: dict[str, Entry] = {}
        self._ended: dict[str, Entry] = {}  # own runs only
        self._watchers = 0
        self._link: Peers | CommandReporter | None = None

    async def start(self, *, serving: bool) -> None:
        layer, reporter = get_channel_layer(), Reporter(self._own_cards)
        if not serving:
            self._link = CommandReporter(reporter)
        elif layer is not None and not isinstance(layer, InMemoryChannelLayer):
            self._link = Peers(layer, self, reporter, self._problems, self._cancel)

    async def close(self) -> None:
        if self._link is not None:
            await self._link.close()
            self._link = None

    def on_event(self, record: RunRecord, event: Event) -> None:
        """On the gateway's hot path: it only counts, and watchers find out what changed."""
        entry = self._own.get(record.id)
        if entry is None:
            entry = self._own[record.id] = Entry(record)
            self._ended.pop(record.id, None)  # a file that is resumed keeps its id
        entry.version += 1
        if isinstance(event, RunFinished):
            del self._own[record.id]
            if entry.has_card:
                entry.record, entry.heard = entry.snapshot(), time.monotonic()
                self._ended[record.id] = entry
                if len(self._ended) > MOST_LINGERING:
                    del self._ended[next(iter(self._ended))]
                self._forget_ended()

    def get(self, run_id: str) -> RunRecord | None:
        """The whole record of a run that is in flight in this process."""
        entry = self._own.get(run_id)
        return entry.record if entry else None

    def cards(self) -> dict[str, Entry]:
        """By id, every run that a page could show now."""
        self._forget_foreign()
        return self._foreign | {entry.record.id: entry for entry in self._own_cards()}

    @property
    def watched(self) -> bool:
        return self._watchers > 0

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._watchers += 1
        try:
            yield
        finally:
            self._watchers -= 1

    def take(self, report: RunsUpdate) -> None:
        """Shows the runs of another process."""
        self._forget_foreign()
        for record in report.runs:
            entry = self._foreign.get(record.id)
            if entry is None:
                if len(self._foreign) < MOST_FOREIGN:
                    self._foreign[record.id] = Entry(record)
            elif entry.running or record.created > entry.record.created:
                entry.version += record != entry.record
                entry.record, entry.heard = record, time.monotonic()

    def take_from_command(self, report: RunsUpdate) -> bool:
        """Also passes it on to the other workers. Says whether anyone is watching."""
        self.take(report)
        passed_on = isinstance(self._link, Peers) and self._link.pass_on(report)
        return self.watched or passed_on

    async def stop(self, run_id: str) -> None:
        """Cancels a run that a page started, whichever worker has it."""
        if not self._cancel(run_id) and isinstance(self._link, Peers):
            await self._link.ask_to_stop(run_id)

    def _own_cards(self) -> list[Entry]:
        self._forget_ended()
        return [entry for entry in self._own.values() if entry.has_card] + [*self._ended.values()]

    def _forget_ended(self) -> None:
        _forget(self._ended, lambda _: LINGER_SECONDS)

    def _forget_foreign(self) -> None:
        _forget(self._foreign, lambda entry: SILENCE_SECONDS if entry.running else LINGER_SECONDS)


def _forget(entries: dict[str, Entry], patience: Callable[[Entry], float]) -> None:
    now = time.monotonic()
    for run_id in [key for key, entry in entries.items() if now - entry.heard > patience(entry)]:
        del entries[run_id]
