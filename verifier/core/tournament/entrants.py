"""The candidates of one tournament, in the order in which they completed."""

from collections.abc import Iterable, Mapping

from verifier.core.tournament.schedule import Standing, Stop


class Entrants:
    def __init__(self) -> None:
        #: Each candidate, earliest first, with the earliest one that gave the same answer.
        self.original: dict[int, int] = {}
        self._by_fingerprint: dict[str, int] = {}

    def add(self, fingerprints: Mapping[int, str]) -> list[int]:
        """Returns the candidates whose answer is new."""
        arrivals = sorted(fingerprints)
        for candidate in arrivals:
            first = self._by_fingerprint.setdefault(fingerprints[candidate], candidate)
            self.original[candidate] = first
        return [candidate for candidate in arrivals if self.original[candidate] == candidate]

    def walkover(self) -> Stop | None:
        """Why there is nothing to judge, if no more candidates come."""
        if len(self._by_fingerprint) > 1:
            return None
        return "identical" if len(self.original) > 1 else "alone"

    def ranked(self, standings: Iterable[Standing], tie_order: list[int]) -> list[Standing]:
        """Best first, with copies behind their original and the unjudged last, by arrival."""
        arrival = {candidate: place for place, candidate in enumerate(self.original)}
        tie_place: dict[int, int] = {}
        for place, candidate in enumerate(tie_order):
            tie_place.setdefault(self.original[candidate], place)

        def rank(standing: Standing) -> tuple[bool, float, int, int]:
            candidate = standing.candidate
            if standing.score is None:
                return True, 0.0, 0, arrival[candidate]
            return False, -standing.score, tie_place[self.original[candidate]], arrival[candidate]

        return sorted(standings, key=rank)
