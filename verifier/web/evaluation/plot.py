"""Where each variant sits on a plot of accuracy against cost."""

import math
from dataclasses import dataclass

from verifier.evaluation.report import EvaluationReport, VariantReport

LEFT, RIGHT, TOP, BOTTOM = 44, 346, 14, 226  # as templates/evaluation/plot.html draws them
_MARKER = 19  # across, with a little air


@dataclass(frozen=True)
class Tick:
    at: int
    label: str


@dataclass(frozen=True)
class Point:
    number: int
    variant: VariantReport
    x: int
    y: int
    low: int
    high: int
    marker_x: int  # beside `x` where another marker is in the way


@dataclass(frozen=True)
class Plot:
    priced: bool  # dollars for 1,000 rows, or else tokens for a row
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    points: list[Point]
    pass_at_1: int
    oracle: int

    @property
    def lines_are_close(self) -> bool:
        return self.pass_at_1 - self.oracle < _MARKER


def lay_out(report: EvaluationReport) -> Plot:
    priced = all(variant.cost is not None for variant in report.variants)
    costs = [
        (1000 * (variant.cost or 0) if priced else variant.tokens) / report.rows
        for variant in report.variants
    ]
    across = _ticks(0, max(costs) * 1.1 or 1)
    shares = [report.pass_at_1, report.oracle]
    shares += [end for variant in report.variants for end in variant.selected_interval]
    up = _ticks(min(shares), max(shares))

    def x(cost: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * cost / across[-1])

    def y(share: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * (share - up[0]) / (up[-1] - up[0]))

    points: list[Point] = []
    for number, (variant, cost) in enumerate(zip(report.variants, costs, strict=True), 1):
        low, high = map(y, variant.selected_interval)
        height = y(variant.selected)
        marker = _free_place(x(cost), height, points)
        points.append(Point(number, variant, x(cost), height, low, high, marker))
    return Plot(
        priced,
        [Tick(x(cost), _cost_label(cost, across[1], priced)) for cost in across],
        [Tick(y(share), f"{100 * share:.10g}%") for share in up],
        points,
        y(report.pass_at_1),
        y(report.oracle),
    )


def _cost_label(cost: float, step: float, priced: bool) -> str:
    if not priced:
        return f"{cost / 1000:.10g}k" if cost and step >= 500 else f"{cost:,.10g}"
    decimals = 0 if step >= 1 else max(2, -math.floor(math.log10(step)))
    return f"${cost:,.{decimals}f}"


def _ticks(low: float, high: float) -> list[float]:
    """Up to seven round numbers that cover the range."""
    rough = (high - low) / 5
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [count * step for count in range(first, last + 1)]


def _free_place(x: int, y: int, taken: list[Point]) -> int:
    places = sorted(range(x % _MARKER, RIGHT, _MARKER), key=lambda place: abs(place - x))
    free = (
        place
        for place in places
        if place >= LEFT and all(math.dist((place, y), (p.marker_x, p.y)) >= _MARKER for p in taken)
    )
    return next(free, x)
