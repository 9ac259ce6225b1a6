"""The Probabilistic Pivot Tournament as published (Kwok et al., arXiv:2607.05391)."""

import math
import random
from collections.abc import Mapping
from itertools import combinations
from statistics import fmean

from msgspec import Struct

from verifier.core.tournament.entrants import Entrants
from verifier.core.tournament.schedule import (
    Match,
    Results,
    Rewards,
    Round,
    Rules,
    Schedule,
    Standing,
)


def call_range(rules: Rules, entries: int) -> tuple[int, int]:
    """The fewest and the most verdicts that this schedule asks for with so many entries.

    They differ only for a deterministic verifier, which is not asked again about the pairs that
    both rounds need. How many those are depends on whether the pivots are ring neighbours.
    """
    if entries < 2:
        return 0, 0
    pivots = min(rules.pivots, entries)
    pairs = entries + pivots * (entries - pivots) + math.comb(pivots, 2)
    if not rules.deterministic:
        return pairs * rules.repeats, pairs * rules.repeats
    fewest, most = (
        2 * min(pairs - min(shared, entries), math.comb(entries, 2))
        for shared in (2 * pivots, pivots + 1)
    )
    return fewest, most


class _Pair(Struct, frozen=True):
    """A directed pair, and the matches whose rewards are averaged for it."""

    a: int
    b: int
    matches: list[Match]


class FullSchedule(Schedule):
    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self._entrants = Entrants()
        self._pairs: list[_Pair] = []
        self._pivots: list[int] = []
        self._matches: list[Match] = []
        self._issued = 0
        self._results: dict[int, Rewards | None] = {}

    @staticmethod
    def most_calls(rules: Rules) -> int:
        return call_range(rules, rules.candidates)[1]

    def enter(self, fingerprints: Mapping[int, str], results: Results = None) -> None:
        self._entrants.add(fingerprints)

    def close(self) -> None:
        if self.stop or self._pairs:
            return
        self.stop = self._entrants.walkover()
        if self.stop is None:
            ring = sorted(self._entrants.original)
            random.Random(self._rules.seed).shuffle(ring)
            for a, b in zip(ring, ring[1:] + ring[:1], strict=True):
                self._plan(a, b, "ring")

    def next_matches(self) -> list[Match]:
        fresh, self._issued = self._matches[self._issued :], len(self._matches)
        return fresh

    def record(self, match: Match, rewards: Rewards | None) -> None:
        self._results[match.id] = rewards
        if len(self._results) == len(self._matches) and not self._pivots:
            self._plan_pivot_round()
        if len(self._results) == len(self._matches):
            judged = all(standing.score is not None for standing in self.standings())
            self.stop = "complete" if judged else "abandoned"

    def standings(self) -> list[Standing]:
        original = self._entrants.original
        read = dict.fromkeys(original, 0)
        for match in self._matches:
            if self._results.get(match.id) is not None:
                for candidate in match.candidates:
                    read[candidate] += 1
        # Copies play separately, as published, and their answer stands where its best copy does.
        best: dict[int, float] = {}
        for candidate, rate in self._win_rates().items():
            if read[candidate]:
                best[original[candidate]] = max(rate, best.get(original[candidate], 0.0))
        rows = (
            Standing(candidate, best.get(first), read[candidate], pivot=candidate in self._pivots)
            for candidate, first in original.items()
        )
        return self._entrants.ranked(rows, tie_order=sorted(original))

    def _plan_pivot_round(self) -> None:
        rates = self._win_rates()
        leaders = sorted(rates, key=lambda candidate: (-rates[candidate], candidate))
        self._pivots = leaders[: self._rules.pivots]
        for candidate in sorted(leaders[self._rules.pivots :]):
            for pivot in self._pivots:
                self._plan(candidate, pivot, "pivot")
        for a, b in combinations(sorted(self._pivots), 2):
            self._plan(a, b, "pivot")

    def _plan(self, a: int, b: int, stage: Round) -> None:
        repeats = 2 if self._rules.deterministic else self._rules.repeats
        slots = [(b, a) if repeat % 2 else (a, b) for repeat in range(repeats)]
        self._pairs.append(_Pair(a, b, [self._match(*order, stage) for order in slots]))

    def _match(self, a: int, b: int, stage: Round) -> Match:
        if self._rules.deterministic:
            for match in self._matches:
                if match.candidates == (a, b):
                    return match
        self._matches.append(Match(len(self._matches), (a, b), stage))
        return self._matches[-1]

    def _win_rates(self) -> dict[int, float]:
        """w/c for each candidate, over the pairs that have a result."""
        wins: dict[int, list[float]] = {}
        for pair in self._pairs:
            leads = []
            for match in pair.matches:
                if match.id in self._results:
                    first, second = self._results[match.id] or (0.5, 0.5)
                    leads.append(
                        first - second if match.candidates[0] == pair.a else second - first
                    )
            if leads:
                chance = 1 / (1 + math.exp(-fmean(leads)))
                wins.setdefault(pair.a, []).append(chance)
                wins.setdefault(pair.b, []).append(1 - chance)
        # Rounded, so that a tie is settled by index and not by the last bit of a sum.
        return {candidate: round(fmean(shares), 12) for candidate, shares in wins.items()}
