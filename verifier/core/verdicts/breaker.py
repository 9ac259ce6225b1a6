"""Pauses a verifier that keeps failing, so that nobody pays for candidates it cannot judge."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass

from verifier.core.errors import LavError
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.routes.route import Target
from verifier.core.runs.run import Run
from verifier.core.settings.groups import Settings
from verifier.core.verdicts.reading import FilteredVerdict
from verifier.core.verdicts.window import CandidatesTooLong
from verifier.core.wire.refusals import is_against_policy

FAILED_RUNS = 3
PAUSE_SECONDS = 60
#: Each failed trial doubles the pause. With a fixed pause, slow traffic such as a person's chat
#: would pay for a trial on every request.
MOST_DOUBLINGS = 4
FORGET_SECONDS = 3600
#: A run that ends with no verdict after waiting this long, or half its deadline, has failed too.
SILENT_SECONDS = 30


@dataclass
class _Streak:
    verifier: str
    runs: int = 0
    failure: Failure | None = None
    latest: float = 0  # the last failure or trial
    on_trial: bool = False
    failed_trials: int = 0

    @property
    def pause_left(self) -> float:
        paused = self.runs >= FAILED_RUNS
        pause = PAUSE_SECONDS << min(self.failed_trials, MOST_DOUBLINGS)
        return max(0, self.latest + pause - time.monotonic()) if paused else 0


class Breaker:
    """Counts runs without a verdict in a row, for each route, model, key and way of asking."""

    def __init__(self) -> None:
        self._streaks: dict[bytes, _Streak] = {}

    def reset(self) -> None:
        self._streaks = {}

    def admit(self, verifier: Target, settings: Settings) -> bool:
        """After a pause, one run is let through as a trial."""
        streak = self._streaks.get(_identity(verifier, settings)) if self._streaks else None
        if streak is None or streak.runs < FAILED_RUNS:
            return True
        if streak.pause_left:
            return False
        streak.latest, streak.on_trial = time.monotonic(), True
        return True

    def review(
        self, verifier: Target, settings: Settings, run: Run, failures: Iterable[LavError]
    ) -> None:
        """Takes note of a run that is ending, also at its deadline or because its client left."""
        verdicts = run.record.verdicts
        waiting_since = [v.started or 0 for v in verdicts if v.state == "running"]
        waited = run.elapsed - min(waiting_since, default=run.elapsed)
        if any(verdict.state == "scored" for verdict in verdicts):
            self._streaks.pop(_identity(verifier, settings), None)
        elif fault := next((error for error in failures if not _is_about_content(error)), None):
            self.failed(verifier, fault.failure, settings)
        elif waited >= min(SILENT_SECONDS, settings.deadline_seconds / 2):
            message = gettext_noop("No verdict came within %(seconds)s s.")
            silence = Failure("no_verdict", message, {"seconds": round(waited)})
            self.failed(verifier, silence, settings)

    def failed(self, verifier: Target, failure: Failure, settings: Settings) -> None:
        now = time.monotonic()
        streaks = self._streaks
        for stale in [key for key in streaks if now - streaks[key].latest > FORGET_SECONDS]:
            del streaks[stale]
        streak = streaks.setdefault(_identity(verifier, settings), _Streak(verifier.name))
        streak.runs, streak.failure, streak.latest = streak.runs + 1, failure, now
        streak.failed_trials += streak.on_trial
        streak.on_trial = False

    def failing(self) -> list[tuple[str, Failure, float]]:
        """Each verifier whose last run had no verdict, with the cause and its pause in seconds."""
        return [
            (streak.verifier, streak.failure, streak.pause_left)
            for streak in list(self._streaks.values())
            if streak.failure
        ]

    def paused(self) -> list[dict[str, object]]:
        return [
            {"verifier": verifier, "error": str(failure), "resumesInSeconds": round(left)}
            for verifier, failure, left in self.failing()
            if left
        ]


def _is_about_content(error: LavError) -> bool:
    """Such a failure is one conversation's, and the verifier may serve everyone else well."""
    return isinstance(error, FilteredVerdict | CandidatesTooLong) or is_against_policy(error)


def _identity(verifier: Target, settings: Settings) -> bytes:
    """A session may break its verdicts with its own settings, and must not pause the others."""
    asked = (
        settings.scoring,
        settings.criteria,
        settings.verifier_effort,
        settings.verifier_context_tokens,
        settings.deadline_seconds,
    )
    whom = (verifier.name, verifier.route.url, verifier.key, verifier.account.headers)
    return hashlib.sha256(repr((whom, asked)).encode()).digest()
