"""95% confidence intervals that hold on small samples and near 0 or 1."""

import math
from collections.abc import Sequence
from statistics import NormalDist

Interval = tuple[float, float]

Z = NormalDist().inv_cdf(0.975)


def wilson_interval(successes: float, total: int) -> Interval:
    """For the share `successes / total`. With no observations it is (0, 1)."""
    if not total:
        return 0.0, 1.0
    centre = (successes + Z**2 / 2) / (total + Z**2)
    spread = Z * math.sqrt(successes * (total - successes) / total + Z**2 / 4) / (total + Z**2)
    low = 0.0 if successes == 0 else centre - spread
    return low, 1.0 if successes == total else centre + spread


def paired_interval(differences: Sequence[float]) -> Interval:
    """For the mean of row-by-row differences, each from -1 to 1."""
    return interval_of_sums(len(differences), sum(differences), sum(d**2 for d in differences))


def interval_of_sums(count: int, total: float, squares: float) -> Interval:
    """For the mean of `count` values from -1 to 1, given their sum and the sum of their squares.

    One imagined win and one imagined loss join the values. Without them, a few that
    happen to agree would give an interval of no width.
    """
    padded = count + 2
    centre = total / padded
    spread = Z * math.sqrt(((squares + 2) / padded - centre**2) / padded)
    return max(-1.0, centre - spread), min(1.0, centre + spread)
