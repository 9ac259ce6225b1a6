"""The candidates of one tournament, and which of them gave the same answer."""

from collections.abc import Iterable, Mapping

from verifier.core.tournament.schedule import Results, Standing, Stop


class Entrants:
    def __init__(self) -> None:
        #: Each candidate, with the earliest one that gave the same answer.
        self.original: dict[int, int] = {}
        self.by_fingerprint: dict[str, int] = {}
        self._results: dict[int, str | None] = {}

    def add(self, fingerprints: Mapping[int, str], results: Results = None) -> list[int]:
        """Returns the candidates whose answer is new."""
        arrivals = sorted(fingerprints)
        self._results |= results or {}
        for candidate in arrivals:
            first = self.by_fingerprint.setdefault(fingerprints[candidate], candidate)
            self.original[candidate] = first
        return [candidate for candidate in arrivals if self.original[candidate] == candidate]

    def copies(self, entry: int) -> list[int]:
        """The candidates that gave this entry's answer, itself included."""
        return [candidate for candidate, first in self.original.items() if first == entry]

    def support(self, entry: int) -> int:
        """How many candidates gave this entry's answer, or another with the same result."""
        result = self._results.get(entry)
        agreeing = {candidate for candidate, own in self._results.items() if own and own == result}
        return len(agreeing.union(self.copies(entry)))

    def walkover(self) -> Stop | None:
        """Why there is nothing to judge, if no more candidates come."""
        if len(self.by_fingerprint) > 1:
            return None
        return "identical" if len(self.original) > 1 else "alone"

    def ranked(self, standings: Iterable[Standing], tie_order: list[int]) -> list[Standing]:
        """Best first, with the unjudged last. Copies go by number, so that speed picks none."""
        tie_place: dict[int, int] = {}
        for place, candidate in enumerate(tie_order):
            tie_place.setdefault(self.original[candidate], place)

        def rank(standing: Standing) -> tuple[bool, float, int, int]:
            candidate, first = standing.candidate, self.original[standing.candidate]
            if standing.score is None:
                return True, 0.0, 0, candidate
            return False, -standing.score, tie_place[first], candidate

        return sorted(standings, key=rank)
