"""One verdict on all entries opens the tournament, and pairs settle a race that stays open."""

import math
import random
from itertools import pairwise

from verifier.core.tournament.adaptive import AdaptiveSchedule
from verifier.core.tournament.schedule import LARGEST_GROUP, Match, Rewards

#: As in `adaptive`, but higher, since one pair nearly doubles the cost and the wait of judging.
#: It falls with the number of entries, as a pair becomes a smaller share of the bill.
TOLERANCE = 0.021


def overlapping_groups(entries: list[int]) -> list[tuple[int, ...]]:
    """The fewest groups, as even as can be. Neighbours share an entry, and so a scale."""
    links = len(entries) - 1
    count = math.ceil(links / (LARGEST_GROUP - 1))
    ends = [links * number // count for number in range(count + 1)]
    return [tuple(entries[first : last + 1]) for first, last in pairwise(ends)]


class GroupSchedule(AdaptiveSchedule):
    def record(self, match: Match, rewards: Rewards | None) -> None:
        if rewards is None and len(match.candidates) > 2:
            for earlier, later in pairwise(match.candidates):
                self._link(earlier, later)
            self._close_ring(match.candidates)
        super().record(match, rewards)

    def _admit(self, arrivals: list[int]) -> None:
        self._entries += arrivals

    def _open(self) -> None:
        if len(self._entries) == 2 and self._rules.deterministic:
            self._link(*sorted(self._entries))
            return
        # The answers are part of the seed, or one candidate would be shown first in every run.
        answers = self._entrants.by_fingerprint
        order = [answers[fingerprint] for fingerprint in sorted(answers)]
        random.Random(f"{self._rules.seed} {sorted(answers)}").shuffle(order)
        for group in overlapping_groups(order):
            self._issue(group, "group")

    def _tolerance(self) -> float:
        pairs = sum(match.round == "pivot" for match in self._heard) // self._orders
        return TOLERANCE * (1 + pairs) / math.sqrt(len(self._entries))

    def _expected_loss(self, leader: int, rival: int) -> float:
        # A small model may choose slot A whatever it holds, so a win there alone proves nothing.
        if self._rules.deterministic and rival == self._leaders()[1]:
            slots = {m.candidates.index(leader) for m in self._heard if leader in m.candidates}
            if slots == {0}:
                return 1.0
        return super()._expected_loss(leader, rival)

    def _at_once(self) -> int:
        return 1
