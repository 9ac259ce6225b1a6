"""A run as the board holds it, and the copies of it that leave the event loop or the process."""

import time
from copy import copy
from dataclasses import dataclass, field

from msgspec.structs import replace

from verifier.core.runs.record import RunRecord
from verifier.core.wire.conversation import Conversation

#: The origins of runs that a person started on a page, and can stop there.
FROM_PAGES = ("playground", "dashboard", "rejudge")


@dataclass(slots=True)
class Entry:
    record: RunRecord
    version: int = 0  # rises with each change to the record
    #: When it came to the board, ended, or was last reported by another process.
    heard: float = field(default_factory=time.monotonic)

    @property
    def running(self) -> bool:
        return self.record.outcome == "running"

    @property
    def has_card(self) -> bool:
        """A pass-through has nothing to watch."""
        return self.record.origin != "gateway" or bool(self.record.candidates)

    def snapshot(self) -> RunRecord:
        """The record as it is now, without the request, which can run to megabytes."""
        return replace(
            self.record,
            conversation=Conversation(),
            parameters={},
            candidates=[copy(candidate) for candidate in self.record.candidates],
            verdicts=[copy(verdict) for verdict in self.record.verdicts],
        )
