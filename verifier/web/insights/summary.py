"""What selection changed, and what it took, over any set of runs."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from verifier.core.settings.prices import PriceTable
from verifier.storage.history.labels import REASON_LABELS
from verifier.storage.measures.bills import Bill, Spending, bills_in
from verifier.storage.measures.measuring import MARGIN_BANDS, Figures
from verifier.storage.measures.totals import add_to
from verifier.web.insights.outlay import Outlay
from verifier.web.insights.scope import Scope
from verifier.web.insights.shares import Share


class Cause(NamedTuple):
    reason: str
    label: str
    share: Share


class Band(NamedTuple):
    start: float
    end: float
    share: Share


class Shadow(NamedTuple):
    runs: int
    differed: Share
    by_chance: float
    spending: Outlay

    @property
    def cost_of_a_change(self) -> float | None:
        cost = self.spending.added.cost
        return cost / self.differed.hits if cost and self.differed.hits else None


@dataclass(frozen=True)
class Summary:
    prices: PriceTable
    figures: Figures = field(default_factory=dict)

    def count(self, name: str) -> int:
        return int(self.figures.get(name, 0))

    @property
    def runs(self) -> int:
        return self.count("runs")

    @property
    def tournaments(self) -> int:
        return self.runs - self.count("passthrough") - self.count("skipped")

    @property
    def differed(self) -> Share:
        return Share(self.count("differed"), self.count("picks"))

    @property
    def differed_by_chance(self) -> float:
        return self.figures.get("differed by chance", 0) / max(1, self.count("picks"))

    @property
    def identical(self) -> Share:
        return Share(self.count("identical"), self.count("picks"))

    @property
    def fell_back(self) -> Share:
        return Share(self.count("fallback"), self.count("fallback") + self.count("selected"))

    @property
    def passed_through(self) -> Share:
        return Share(self.count("passthrough"), self.runs)

    @property
    def skipped(self) -> Share:
        return Share(self.count("skipped"), self.runs)

    @property
    def first_failed_checks(self) -> int:
        return self.count("first failed checks")

    @property
    def shadow(self) -> Shadow:
        picks = self.count("shadow picks")
        return Shadow(
            self.count("shadow runs"),
            Share(self.count("shadow differed"), picks),
            self.figures.get("shadow differed by chance", 0) / max(1, picks),
            self._outlay("shadow"),
        )

    @property
    def calls_saved(self) -> Share:
        return Share(self.count("full calls") - self.count("calls"), self.count("full calls"))

    @property
    def margin(self) -> float | None:
        """The mean, over the picks that differed from the first candidate."""
        count = sum(self._family("margin").values())
        return self.figures.get("margin", 0) / count if count else None

    @property
    def margin_bands(self) -> list[Band]:
        counts = self._family("margin")
        return [
            Band(start, end, Share(counts.get(str(i), 0), sum(counts.values())))
            for i, (start, end) in enumerate(
                zip((0, *MARGIN_BANDS), (*MARGIN_BANDS, 1), strict=True)
            )
        ]

    @property
    def fallbacks(self) -> list[Cause]:
        return self._causes("fallback")

    @property
    def passthroughs(self) -> list[Cause]:
        return self._causes("passthrough")

    @property
    def skips(self) -> list[Cause]:
        return self._causes("skipped")

    @property
    def median_wait(self) -> float | None:
        return self._wait(0.5)

    @property
    def long_wait(self) -> float | None:
        return self._wait(0.95)

    @cached_property
    def bills(self) -> list[Bill]:
        return bills_in(self.figures)

    @cached_property
    def spending(self) -> Outlay:
        """Pass-throughs are left out, since LAV did nothing to them."""
        return self._outlay("judged", "shadow", "skipped", "supplied")

    @cached_property
    def total(self) -> Spending:
        return Spending.of(self.bills, self.prices)

    def _outlay(self, *handlings: str) -> Outlay:
        return Outlay.of([bill for bill in self.bills if bill.handling in handlings], self.prices)

    def _family(self, prefix: str) -> dict[str, int]:
        return {
            name.removeprefix(f"{prefix}:"): int(value)
            for name, value in self.figures.items()
            if name.startswith(f"{prefix}:")
        }

    def _causes(self, outcome: str) -> list[Cause]:
        return [
            Cause(reason, str(REASON_LABELS.get(reason, reason)), Share(n, self.count(outcome)))
            for reason, n in sorted(self._family(outcome).items(), key=lambda item: -item[1])
        ]

    def _wait(self, quantile: float) -> float | None:
        waits = sorted((float(seconds), count) for seconds, count in self._family("wait").items())
        rank = math.ceil(quantile * sum(count for _, count in waits))
        reached = accumulate(count for _, count in waits)
        return next((wait for (wait, _), n in zip(waits, reached, strict=True) if n >= rank), None)


class Breakdown(NamedTuple):
    whole: Summary
    by_day: dict[date, Summary]
    by_model: dict[str, Summary]
    by_verifier: dict[str, Summary]


def break_down(scope: Scope, prices: PriceTable) -> Breakdown:
    """Models and verifiers come busiest first."""
    days: dict[date, Summary] = defaultdict(lambda: Summary(prices))
    pairings: dict[tuple[str, str], Figures] = defaultdict(dict)
    for day, model, verifier, figures in scope.totals().values_list(
        "day", "model", "verifier", "figures"
    ):
        add_to(days[day].figures, {name: figures.get(name, 0) for name in _CHARTED})
        add_to(pairings[model, verifier], figures)
    whole = Summary(prices)
    models: dict[str, Summary] = defaultdict(lambda: Summary(prices))
    verifiers: dict[str, Summary] = defaultdict(lambda: Summary(prices))
    for (model, verifier), figures in pairings.items():
        for summary in (whole, models[model], verifiers[verifier]):
            add_to(summary.figures, figures)
    return Breakdown(whole, dict(days), _busiest_first(models), _busiest_first(verifiers))


def recent_traffic(prices: PriceTable) -> Summary:
    """All runs of the period that Insights opens with."""
    return break_down(Scope(), prices).whole


_CHARTED = ("runs", "passthrough", "skipped", "picks", "differed")


def _busiest_first(summaries: dict[str, Summary]) -> dict[str, Summary]:
    judging = [(name, s) for name, s in summaries.items() if s.tournaments or s.skipped.hits]
    return dict(sorted(judging, key=lambda item: -item[1].tournaments))
