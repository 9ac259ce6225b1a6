import random
from statistics import fmean

import pytest

from verifier.core.intervals import paired_interval, wilson_interval


@pytest.mark.parametrize(
    ("successes", "total", "expected"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (20, 20, (0.8389, 1)), (0, 0, (0, 1))],
)
def test_wilson_intervals_have_their_textbook_values(successes, total, expected):
    assert wilson_interval(successes, total) == pytest.approx(expected, abs=5e-5)


def test_a_paired_interval_worked_by_hand():
    # With the imagined win and loss: 7 wins, 3 losses and 10 ties.
    # The mean is 0.2, the variance 0.5 - 0.04, and the spread 1.96 * sqrt(0.46 / 20) = 0.2972.
    differences = [1] * 6 + [-1] * 2 + [0] * 10
    assert paired_interval(differences) == pytest.approx((-0.0972, 0.4972), abs=5e-5)


def test_three_lucky_rows_prove_nothing():
    low, high = paired_interval([0.5] * 3)
    assert low < 0 < 0.5 < high


@pytest.mark.parametrize("rows", [5, 20, 100])
@pytest.mark.parametrize(
    "gains",
    [
        [0.5] * 4 + [-0.5],  # pairs, and a verifier that is right 80% of the time
        [0.5, -0.5],  # a verifier that guesses
        [0] * 18 + [0.75, -0.25],  # nearly all rows leave nothing to choose
        [0, 0, 0, 0.75, 0.5, 0.25, -0.25, -0.75],
        [0] * 7 + [1, 1, -1],  # one variant against another
    ],
)
def test_the_interval_holds_the_true_gain_about_19_times_in_20(rows, gains):
    draw = random.Random(0)
    intervals = [paired_interval(draw.choices(gains, k=rows)) for _ in range(1000)]
    assert fmean(low <= fmean(gains) <= high for low, high in intervals) >= 0.93
