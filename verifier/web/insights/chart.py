"""Lays out the bars of the chart of tournaments over time. Lengths are percentages."""

import math
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from django.utils import timezone

from verifier.web.insights.summary import Summary

MOST_BARS = 90
#: A shorter history is shown in a week's frame, so that its bars are not the width of the page.
FEWEST_BARS = 7
BAR_WIDTH = 0.76


class Segment(NamedTuple):
    name: str
    runs: int
    y: float
    height: float


class Bar(NamedTuple):
    day: date
    x: float
    segments: list[Segment]


class Chart(NamedTuple):
    bars: list[Bar]
    bar_width: float
    days_to_a_bar: int
    top: int
    first_day: date
    last_day: date

    @property
    def middle(self) -> int:
        return self.top // 2


def chart_of(by_day: Mapping[date, Summary], first_day: date | None) -> Chart:
    last = max([timezone.now().date(), *by_day])
    first = min(first_day or min(by_day, default=last), last - timedelta(days=FEWEST_BARS - 1))
    days = (last - first).days + 1
    step = math.ceil(days / MOST_BARS)
    slots = math.ceil(days / step)
    counts: dict[int, dict[str, int]] = {}
    for day, summary in sorted(by_day.items()):
        differed, picks = summary.differed.hits, summary.differed.cases
        parts = {
            "differed": differed,
            "kept": picks - differed,
            "none": summary.tournaments - picks,
        }
        slot = counts.setdefault((day - first).days // step, dict.fromkeys(parts, 0))
        for name, count in parts.items():
            slot[name] += count
    top = _round_above(max((sum(slot.values()) for slot in counts.values()), default=0))
    bars = [
        Bar(
            first + timedelta(days=place * step),
            100 * (place + (1 - BAR_WIDTH) / 2) / slots,
            _stacked(slot, top),
        )
        for place, slot in counts.items()
    ]
    return Chart(bars, 100 * BAR_WIDTH / slots, step, top, first, last)


def _stacked(counts: Mapping[str, int], top: int) -> list[Segment]:
    segments, y = [], 100.0
    for name, count in counts.items():
        y -= 100 * count / top
        segments.append(Segment(name, count, y, 100 * count / top))
    return segments


def _round_above(highest: int) -> int:
    unit = 10 ** (len(str(highest)) - 1)
    return next(int(unit * factor) for factor in (2, 4, 6, 8, 10) if unit * factor >= highest)
