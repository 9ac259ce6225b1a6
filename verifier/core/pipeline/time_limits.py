"""How long a run waits for its candidates and its verdicts."""

import math
import statistics
import time

#: Once half the candidates have answered, the rest are stragglers if they have taken this many
#: times the median of that half, and all have been silent for this long.
STRAGGLER_MEDIANS = 3
STRAGGLER_SECONDS = 60
#: Past the deadline, others get this share of the first answer's time again, and verdicts this
#: share of the deadline. Otherwise a slow model's shortest answer would always win.
GRACE = 0.5


class TimeLimits:
    """Each limit is the seconds left, and infinite while it does not apply."""

    def __init__(self, deadline: float, candidates: int) -> None:
        self._deadline = deadline
        self._half = (candidates + 1) // 2
        self._started = time.monotonic()
        self._last_start = 0.0
        self._last_token = 0.0
        self._has_reply = False
        self._durations: list[float] = []
        self._closed = math.inf

    def note_start(self) -> None:
        self._last_start = self._elapsed

    def note_token(self) -> None:
        self._last_token = self._elapsed

    def note_reply(self, *, answers: bool) -> None:
        """A refusal, or a reply that fails its checks, says nothing of how long an answer takes."""
        self.note_token()
        self._has_reply = True
        if answers:
            self._durations.append(self._elapsed)

    def note_last_candidate(self) -> None:
        self._closed = min(self._closed, self._elapsed)

    @property
    def for_stragglers(self) -> float:
        if len(self._durations) < self._half:
            return math.inf
        usual = statistics.median(self._durations[: self._half])
        return self._until(max(STRAGGLER_MEDIANS * usual, self._last_token + STRAGGLER_SECONDS))

    @property
    def for_candidates(self) -> float:
        if self._durations:
            return self._past_deadline(self._last_start + (1 + GRACE) * self._durations[0])
        if self._has_reply:
            return self._past_deadline(self._last_token + GRACE * self._deadline)
        return math.inf

    @property
    def for_verdicts(self) -> float:
        return self._past_deadline(self._closed + GRACE * self._deadline)

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _past_deadline(self, seconds: float) -> float:
        return self._until(max(self._deadline, seconds))

    def _until(self, seconds: float) -> float:
        return max(0, seconds - self._elapsed)
