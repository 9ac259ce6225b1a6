"""Each entry's reward and its uncertainty, from the verdicts so far.

A verdict is a noisy reading for each of its entries. The differences of its rewards are the gaps
between the entries, plus the verifier's bias for slot A. Their sum tells the level of all, less
reliably, since a call may be harsh or generous as a whole. This is a Bayesian linear model, updated
one reading at a time. The size of the noise is learnt from how far each reading was from its
prediction.
"""

import math
from collections.abc import Mapping
from statistics import fmean

from verifier.core.tournament.schedule import Rewards

# Variances, as multiples of the noise in one reward.
ENTRY_SPREAD = 5.0
LEVEL_SPREAD = 50.0
BIAS_SPREAD = 0.6
SHIFT_SPREAD = 1.5  # common to the rewards of one verdict
#: The same for entries and for bias, where rewards are the chances of being chosen.
CHOICE_SPREAD = 100.0
CHOICE_BIAS_SPREAD = 3.0

#: The noise in one reward before any is seen, and how many readings that belief is worth.
EXPECTED_NOISE = 0.09
EXPECTED_NOISE_WEIGHT = 2.0

#: How much noisier a verifier is taken to be for each entry beyond two in a verdict.
CROWDING = 0.2
#: The reward that an answer gains when ever more candidates agree with it. Two gain half of this.
AGREEMENT = 0.08
#: Rewards that are this close to 0 or 1 count alike.
END_OF_SCALE = 0.02

_LEVEL, _BIAS = 0, 1


class Estimates:
    def __init__(self, *, choices: bool) -> None:
        """The rewards of `choices` always sum to 1, so they tell gaps and no level."""
        self._choices = choices
        self._row: dict[int, int] = {}
        self._agreement: dict[int, float] = {}
        self._mean = [0.5, 0.0]
        level, bias = (0.0, CHOICE_BIAS_SPREAD) if choices else (LEVEL_SPREAD, BIAS_SPREAD)
        self._covariance = [[level, 0.0], [0.0, bias]]
        self._surprise = EXPECTED_NOISE_WEIGHT * EXPECTED_NOISE**2
        self._readings = EXPECTED_NOISE_WEIGHT

    def add(self, entry: int) -> None:
        """A new entry is expected at the level of the others."""
        self._row[entry] = len(self._mean)
        self._mean.append(self._mean[_LEVEL])
        for row in self._covariance:
            row.append(row[_LEVEL])
        self._covariance.append(self._covariance[_LEVEL].copy())
        self._covariance[-1][-1] += CHOICE_SPREAD if self._choices else ENTRY_SPREAD

    def agree(self, entry: int, support: int) -> None:
        """Agreement is evidence apart from the verifier's, so no verdict wears it down."""
        self._agreement[entry] = AGREEMENT * (1 - 1 / support)

    def observe(self, entries: tuple[int, ...], rewards: Rewards) -> None:
        """Reads each slot against those before it, then the sum: their errors are independent."""
        rows, size = [self._row[entry] for entry in entries], len(entries)
        noise = (1 + CROWDING * (size - 2)) ** 2
        for slot in range(1, size):
            weights = dict.fromkeys([_BIAS, *rows[:slot]], 1) | {rows[slot]: -slot}
            gap = sum(rewards[:slot]) - slot * rewards[slot]
            self._update(weights, gap, slot * (slot + 1) * noise)
        if not self._choices:
            self._update(dict.fromkeys(rows, 1), sum(rewards), size * (noise + size * SHIFT_SPREAD))

    def reward(self, entry: int) -> float:
        # Rounded, so that a tie is settled by number and not by the last bit of a sum.
        return round(self._mean[self._row[entry]] + self._agreement.get(entry, 0), 9)

    def standard_error(self, entry: int) -> float:
        i, rows = self._row[entry], self._covariance
        if not self._choices:
            return self._deviation(rows[i][i])
        # Choices place an entry only against the others, so measure from their mean.
        field = self._row.values()
        shared = fmean(rows[j][k] for j in field for k in field)
        return self._deviation(rows[i][i] - 2 * fmean(rows[i][j] for j in field) + shared)

    def expected_loss(self, pick: int, rival: int) -> float:
        """The reward that is lost, on average, by taking `pick` rather than `rival`."""
        i, j, rows = self._row[pick], self._row[rival], self._covariance
        ours, theirs = self.reward(pick), self.reward(rival)
        spread = self._deviation(rows[i][i] + rows[j][j] - 2 * rows[i][j])
        loss = _mean_excess(ours - theirs, spread)
        if self._choices:
            return loss
        # Near either end of the scale a gap matters less: both answers are right, or both wrong.
        level = min(1 - END_OF_SCALE, max(END_OF_SCALE, (ours + theirs) / 2))
        return loss * 4 * level * (1 - level)

    def _deviation(self, variance: float) -> float:
        return math.sqrt(variance * self._surprise / self._readings)

    def _update(self, weights: Mapping[int, int], reading: float, noise: float) -> None:
        """One step of a Kalman filter. The reading is a sum of the unknowns, so weighted."""

        def predict(unknowns: list[float]) -> float:
            return sum(weight * unknowns[row] for row, weight in weights.items())

        link = [predict(row) for row in self._covariance]
        variance = predict(link) + noise
        error = reading - predict(self._mean)
        gains = [value / variance for value in link]
        self._mean = [mean + gain * error for mean, gain in zip(self._mean, gains, strict=True)]
        self._covariance = [
            [cell - gain * value for cell, value in zip(row, link, strict=True)]
            for row, gain in zip(self._covariance, gains, strict=True)
        ]
        # A surprise about an entry that was still unknown says little about the noise.
        weight = noise / variance
        self._surprise += weight * error * error / variance
        self._readings += weight


def _mean_excess(gap: float, spread: float) -> float:
    """How far, on average, a normal error with this standard deviation goes beyond `gap`."""
    z = gap / spread
    density = math.exp(-z * z / 2) / math.sqrt(math.tau)
    return spread * (density - z * math.erfc(z / math.sqrt(2)) / 2)
