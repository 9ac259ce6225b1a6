"""What one process tells another about its runs."""

import time
from collections.abc import Callable

from msgspec import Struct

from verifier.core.runs.record import RunRecord
from verifier.services.live.entries import FROM_PAGES, Entry

REPORT_SECONDS = 0.05
#: An unchanged run is reported again this often, for new watchers and as a sign of life.
HEARTBEAT_SECONDS = 1.0
SILENCE_SECONDS = 6.0
MOST_REPORTED = 40


class RunsUpdate(Struct, frozen=True, tag=True):
    runs: list[RunRecord]


class Reporter:
    """Picks the runs that are due. Each report holds whole states, so losing one harms nothing."""

    def __init__(self, entries: Callable[[], list[Entry]]) -> None:
        self._entries = entries
        self._sent: dict[str, tuple[int, float]] = {}  # the version, and when

    def next_report(self) -> RunsUpdate | None:
        now = time.monotonic()
        entries = self._entries()
        running = [entry for entry in entries if entry.running]
        # Someone is surely waiting for a run that a page started. The rest go oldest first.
        running.sort(key=lambda entry: entry.record.origin not in FROM_PAGES)
        sent, due = {}, []
        for entry in running[:MOST_REPORTED] + [entry for entry in entries if not entry.running]:
            version, at = self._sent.get(entry.record.id, (-1, 0.0))
            if version != entry.version or (entry.running and now - at > HEARTBEAT_SECONDS):
                version, at = entry.version, now
                due.append(entry.snapshot())
            sent[entry.record.id] = version, at
        self._sent = sent
        return RunsUpdate(due) if due else None
