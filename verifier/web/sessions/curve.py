"""Progress scores as the coordinates of an SVG curve."""

from collections.abc import Mapping
from typing import NamedTuple

WIDTH, HEIGHT = 1000, 100


class Point(NamedTuple):
    step: int
    score: float
    x: int
    y: int


def curve_of(scores: Mapping[int, float], steps: int) -> list[Point]:
    """`scores` is by the number of a step, from 1 to `steps`."""
    return [
        Point(step, score, WIDTH * (step - 1) // max(1, steps - 1), round(HEIGHT * (1 - score)))
        for step, score in sorted(scores.items())
    ]
