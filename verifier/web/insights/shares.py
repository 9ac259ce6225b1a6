from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from verifier.core.intervals import Interval, wilson_interval


@dataclass(frozen=True)
class Share:
    """`hits` of `cases`. Where a run gives several cases, `runs` says how many runs gave them."""

    hits: int
    cases: int
    runs: int | None = None

    @classmethod
    def named(cls, name: str, figures: Mapping[str, float]) -> Self:
        return cls(*(int(figures.get(name + part, 0)) for part in ("", " of", " runs")))

    @property
    def value(self) -> float | None:
        return self.hits / self.cases if self.cases else None

    @property
    def interval(self) -> Interval:
        """One run's cases share their candidates, so they count as a single observation."""
        observations = self.cases if self.runs is None else self.runs
        return wilson_interval((self.value or 0) * observations, observations)
