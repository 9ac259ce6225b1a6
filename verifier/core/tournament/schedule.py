"""A schedule decides which verdicts to ask for and who wins. It does no I/O and keeps no time.

The caller enters candidates as they complete, closes entry, starts whatever `next_matches`
returns after each change, and records each result, until `stop` is set.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

LARGEST_GROUP = 5  # candidates in one verdict

Round = Literal["ring", "group", "pivot", "single"]
Rewards = tuple[float, ...]  # for slot A, slot B and so on, each from 0 to 1
#: By candidate, the value that it arrives at, if any. Different answers may agree on one.
Results = Mapping[int, str | None] | None

Stop = Literal[
    "complete",  # every pair of the published tournament was played
    "identical",  # all candidates gave the same answer
    "alone",  # only one candidate completed
    "all_scored",  # every entry had its verdict, on its own
    "clear_lead",
    "equally_good",
    "exhausted",  # the verdicts allowed are spent
    "abandoned",  # too many verdicts failed
]


class Match(Struct, frozen=True):
    """One verdict to ask for."""

    id: int  # from 0, in the order of issue
    candidates: tuple[int, ...]  # in the order to show them: slot A, slot B, and so on
    round: Round


class Standing(Struct, frozen=True):
    candidate: int
    score: float | None  # from 0 to 1; None until a verdict about it has been read
    verdicts: int = 0
    uncertainty: float | None = None  # the score's standard error, where the schedule has one
    pivot: bool = False


class Rules(Struct, frozen=True, kw_only=True):
    candidates: int  # how many were requested; fewer may complete
    pivots: int = 2
    repeats: int = 2
    seed: int = 0
    #: The verifier picks a side, always the same one for a directed pair (scoring `choice`).
    deterministic: bool = False


class Schedule(ABC):
    #: Set once the result stands. Matches still running are then no longer needed.
    stop: Stop | None = None

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    @staticmethod
    @abstractmethod
    def most_calls(rules: Rules) -> int:
        """The most verdicts that it asks for. Retries are extra."""

    @abstractmethod
    def enter(self, fingerprints: Mapping[int, str], results: Results = None) -> None:
        """Adds candidates that completed together. Equal fingerprints are equal answers."""

    @abstractmethod
    def close(self) -> None:
        """No more candidates will come. At least one has been entered."""

    @abstractmethod
    def next_matches(self) -> list[Match]:
        """The verdicts to start now. Each is returned once."""

    @abstractmethod
    def record(self, match: Match, rewards: Rewards | None) -> None:
        """Takes a verdict, or None for one that failed.

        Record all that returned together before reading `stop`: a later one may unset it.
        """

    @abstractmethod
    def standings(self) -> list[Standing]:
        """Every entered candidate, best first, by the verdicts so far."""
