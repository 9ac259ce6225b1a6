"""Where each variant sits on the plots: of accuracy against cost, and of both against N."""

import math
from collections.abc import Callable, Sequence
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


@dataclass(frozen=True)
class Chart:
    """A line for each variant, through a point for each N."""

    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lines: list[list[tuple[int, int]]]
    oracle: list[tuple[int, int]]


@dataclass(frozen=True)
class ChartsAgainstN:
    accuracy: Chart
    cost: Chart  # in the unit of the other plot


def against_n(report: EvaluationReport) -> ChartsAgainstN | None:
    curves = [variant.by_n for variant in report.variants]
    if not all(curves):
        return None
    priced, most = _is_priced(report), len(curves[0])
    places = [round(LEFT + (RIGHT - LEFT) * n / (most - 1)) for n in range(most)]

    def chart(
        lines: list[list[float]],
        oracle: list[float],
        up: list[float],
        label: Callable[[float], str],
    ) -> Chart:
        def points(values: list[float]) -> list[tuple[int, int]]:
            return [(x, _height(value, up)) for x, value in zip(places, values, strict=False)]

        across = [Tick(x, str(n)) for n, x in enumerate(places, 1)]
        ticks = [Tick(_height(value, up), label(value)) for value in up]
        return Chart(across, ticks, list(map(points, lines)), points(oracle))

    shares = [[at.selected for at in curve] for curve in curves]
    oracle = [at.oracle for at in curves[0]]
    costs = [[_cost(at.cost, at.tokens, report) for at in curve] for curve in curves]
    low = max(min(map(min, shares)) - 0.05, 0)
    up = _ticks(0, max(map(max, costs)) or 1)
    return ChartsAgainstN(
        chart(shares, oracle, _ticks(low, max(oracle[-1], low + 0.05)), _share_label),
        chart(costs, [], up, lambda cost: _cost_label(cost, up[1], priced)),
    )


def lay_out(report: EvaluationReport) -> Plot:
    priced = _is_priced(report)
    costs = [_cost(variant.cost, variant.tokens, report) for variant in report.variants]
    across = _ticks(0, max(costs) * 1.1 or 1)
    shares = [report.pass_at_1, report.oracle]
    shares += [end for variant in report.variants for end in variant.selected_interval]
    up = _ticks(min(shares), max(shares))

    def x(cost: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * cost / across[-1])

    def y(share: float) -> int:
        return _height(share, up)

    points: list[Point] = []
    for number, (variant, cost) in enumerate(zip(report.variants, costs, strict=True), 1):
        low, high = map(y, variant.selected_interval)
        height = y(variant.selected)
        marker = _free_place(x(cost), height, points)
        points.append(Point(number, variant, x(cost), height, low, high, marker))
    return Plot(
        priced,
        [Tick(x(cost), _cost_label(cost, across[1], priced)) for cost in across],
        [Tick(y(share), _share_label(share)) for share in up],
        points,
        y(report.pass_at_1),
        y(report.oracle),
    )


def _is_priced(report: EvaluationReport) -> bool:
    """A free model would put every point at zero, so it is plotted in tokens too."""
    costs = [variant.cost for variant in report.variants]
    return None not in costs and any(costs)


def _cost(dollars: float | None, tokens: int, report: EvaluationReport) -> float:
    return (1000 * (dollars or 0) if _is_priced(report) else tokens) / report.rows


def _height(value: float, ticks: Sequence[float]) -> int:
    return round(BOTTOM - (BOTTOM - TOP) * (value - ticks[0]) / (ticks[-1] - ticks[0]))


def _share_label(share: float) -> str:
    return f"{100 * share:.10g}%"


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
