"""Each entry is scored on its own: no slot can be favoured, and each is read only once."""

from collections.abc import Mapping

from verifier.core.tournament.entrants import Entrants
from verifier.core.tournament.schedule import Match, Results, Rewards, Rules, Schedule, Standing


class PointwiseSchedule(Schedule):
    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self._entrants = Entrants()
        self._entries: list[int] = []  # an entry's place is its match's id
        self._issued = 0
        self._rewards: dict[int, float | None] = {}
        self._closed = False

    @staticmethod
    def most_calls(rules: Rules) -> int:
        return rules.candidates if rules.candidates > 1 else 0

    def enter(self, fingerprints: Mapping[int, str], results: Results = None) -> None:
        self._entries += self._entrants.add(fingerprints, results)

    def close(self) -> None:
        self._closed = True
        self._settle()

    def next_matches(self) -> list[Match]:
        if len(self._entries) < 2:  # it may yet win with no verdict
            return []
        fresh, self._issued = range(self._issued, len(self._entries)), len(self._entries)
        return [Match(place, (self._entries[place],), "single") for place in fresh]

    def record(self, match: Match, rewards: Rewards | None) -> None:
        self._rewards[match.candidates[0]] = rewards[0] if rewards else None
        self._settle()

    def standings(self) -> list[Standing]:
        entrants = self._entrants
        rows = [self._standing(*item) for item in entrants.original.items()]
        tie_order = sorted(
            self._entries, key=lambda e: (-entrants.support(e), min(entrants.copies(e)))
        )
        return entrants.ranked(rows, tie_order)

    def _standing(self, candidate: int, entry: int) -> Standing:
        if (reward := self._rewards.get(entry)) is None:
            return Standing(candidate, None)
        # Its odds, multiplied by the number of candidates that agree.
        weighted = reward * self._entrants.support(entry)
        return Standing(candidate, weighted / (weighted + (1 - reward)), verdicts=1)

    def _settle(self) -> None:
        if not self._closed:
            return
        self.stop = self._entrants.walkover()
        if self.stop is None and len(self._rewards) == len(self._entries):
            self.stop = "abandoned" if None in self._rewards.values() else "all_scored"
