"""The runs on one page: those that it follows by id, and its feed of runs in flight."""

import logging
import time
from dataclasses import dataclass

from asgiref.sync import sync_to_async
from django.db import Error as DatabaseError
from django.template.loader import render_to_string
from django.utils.translation import ngettext

from verifier.core.runs.record import RunRecord
from verifier.services.live.entries import Entry
from verifier.services.runtime import Runtime
from verifier.web.live.mirror import Change, Mirror
from verifier.web.run.finding import deleted_among

log = logging.getLogger(__name__)

MOST_RUNNING = 24
MOST_ENDED = 5
MOST_FOLLOWED = 1000
#: Time for a turn's rendering. Past it, runs get only their new text until the next.
RENDER_SECONDS = 0.02
LOOKUP_SECONDS = 1.0
#: Another worker's run may take a moment to be stored.
LOOKUPS_BEFORE_GONE = 3


@dataclass
class Slot:
    mirror: Mirror
    entry: Entry | None = None
    shown: tuple[Entry | None, int] = (None, 0)
    shown_at: float = 0.0
    looked_up_at: float = 0.0
    misses: int = 0

    @property
    def stale(self) -> bool:
        entry, version = self.shown
        return self.entry is not None and (entry is not self.entry or version != entry.version)

    @property
    def turn(self) -> tuple[float, float]:
        """Whichever has waited longest is drawn first; finished runs in the order they ended."""
        return self.shown_at, self.entry.heard if self.entry else 0

    @property
    def ended(self) -> bool:
        return self.entry is not None and not self.entry.running


class Screen:
    def __init__(self, runtime: Runtime, *, feed: bool) -> None:
        self._runtime = runtime
        self._has_feed = feed
        self._followed: dict[str, Slot] = {}
        self._feed: dict[str, Slot] = {}
        self._done: set[str] = set()  # off the page, or followed to the end, but still on the board
        self._listed: Change = []

    def follow(self, run_id: str) -> None:
        """Starts again from the whole card, whatever was sent before."""
        if len(self._followed) < MOST_FOLLOWED:
            self._feed.pop(run_id, None)
            self._followed[run_id] = Slot(Mirror(run_id), self._runtime.board.cards().get(run_id))

    async def changes(self) -> list[Change]:
        cards = self._runtime.board.cards()
        self._done &= cards.keys()
        if self._has_feed and not self._listed:
            # A run that has ended stays on the board for a moment, even if it is deleted.
            self._done = await deleted_among(key for key in cards if not cards[key].running)
        changes = self._arrange_feed(cards) if self._has_feed else []
        slots = self._feed | self._followed
        for run_id, slot in slots.items():
            slot.entry = cards.get(run_id, slot.entry)
            if run_id not in cards and not slot.ended:
                changes += await self._look_up(run_id, slot)
        stale = sorted((slot for slot in slots.values() if slot.stale), key=lambda s: s.turn)
        if work := [(s, s.entry, s.entry.version, s.entry.snapshot()) for s in stale if s.entry]:
            # In a thread, so that a long answer's Markdown does not hold up the gateway.
            changes += await sync_to_async(_render, thread_sensitive=False)(work)
        for run_id, slot in list(self._followed.items()):
            if slot.ended and not slot.stale:
                self._drop(run_id)
        return changes

    def _arrange_feed(self, cards: dict[str, Entry]) -> list[Change]:
        """A run keeps its place until it ends, however many newer ones there are."""
        room = MOST_RUNNING - sum(not slot.ended for slot in self._feed.values())
        left_out = 0
        for run_id in sorted(cards.keys() - {*self._feed, *self._followed, *self._done})[::-1]:
            entry = cards[run_id]
            if entry.running and room <= 0:
                left_out += 1
            else:
                room -= entry.running
                self._feed[run_id] = Slot(Mirror(run_id), entry)
        ended = {key: s.entry.heard for key, s in self._feed.items() if s.entry and s.ended}
        for run_id in sorted(ended, key=ended.__getitem__)[:-MOST_ENDED]:
            self._drop(run_id)
        more = ngettext("%d more run is in flight.", "%d more runs are in flight.", left_out)
        listed = ["feed", sorted(self._feed, reverse=True), more % left_out if left_out else ""]
        if listed == self._listed:
            return []
        self._listed = listed
        return [listed]

    async def _look_up(self, run_id: str, slot: Slot) -> list[Change]:
        """For a run that is not on the board, history knows whether it ended or its owner died."""
        if time.monotonic() - slot.looked_up_at < LOOKUP_SECONDS:
            return []
        slot.looked_up_at = time.monotonic()
        try:
            record = await self._runtime.find_run(run_id)
        except DatabaseError:  # the status strip reports it, and the next turn tries again
            return []
        if record is None:
            slot.misses += 1
            if slot.misses >= LOOKUPS_BEFORE_GONE:
                self._drop(run_id)
                return [["card", run_id, render_to_string("run/gone.html")]]
        elif slot.entry is None or record.outcome != "running":
            slot.entry = Entry(record)
        return []

    def _drop(self, run_id: str) -> None:
        self._feed.pop(run_id, None)
        self._followed.pop(run_id, None)
        self._done.add(run_id)


def _render(work: list[tuple[Slot, Entry, int, RunRecord]]) -> list[Change]:
    changes: list[Change] = []
    deadline = time.monotonic() + RENDER_SECONDS
    hurried = False
    for slot, entry, version, record in work:
        try:
            changes += slot.mirror.new_text(record) if hurried else slot.mirror.catch_up(record)
        except Exception:  # one run that cannot be drawn must not freeze the others
            log.exception("A run could not be shown", extra={"run": record.id})
            slot.mirror = Mirror(record.id)
        if not hurried:
            slot.shown, slot.shown_at = (entry, version), time.monotonic()
            hurried = time.monotonic() > deadline
    return changes
