"""Simulated tasks, and simulated verifiers with the faults that real ones have."""

import math
import random
from dataclasses import dataclass

from tests.support.provider import Answer

CANDIDATE_SIGMA = 0.35
VERDICT_SIGMA = 0.5


@dataclass(frozen=True)
class Verifier:
    """All amounts are rewards, from 0 to 1. Errors are standard deviations."""

    name: str
    right: float = 0.75  # the mean score of a right answer
    wrong: float = 0.4
    lasting_error: float = 0.15  # about one candidate; repeats do not remove it
    fooled: float = 0.0  # the share of candidates that it always takes for their opposite
    noise: float = 0.1  # on each score of each call
    slot_bias: float = 0.05  # slot A's advantage
    shift: float = 0.05  # common to both scores of a call
    contrast: float = 0.15  # how much a strong opponent lowers a score
    blunders: float = 0.02  # the share of scores that jump to the other end
    crowding: float = 0.2  # the noise that each candidate beyond two adds, as a share
    last_bias: float = 0.0  # the advantage of the last place in a group
    held_out: bool = False  # the stopping rule's constants were chosen without it
    deterministic = False

    @property
    def label(self):
        return f"{self.name} (held out)" if self.held_out else self.name

    def score(self, merits, rng):
        """One verdict on these candidates, in steps of the 20-point scale."""
        shift, size = rng.gauss(0, self.shift), len(merits)
        noise = self.noise * (1 + self.crowding * (size - 2))
        rewards = []
        for slot, own in enumerate(merits):
            other = (sum(merits) - own) / (size - 1)
            if rng.random() < self.blunders:
                own = self.right + self.wrong - own
            place = self.slot_bias * (0.5 if slot == 0 else -0.5)
            place += self.last_bias * (slot == size - 1 > 1)
            reward = own + self.contrast * (own - other) + place + shift
            rewards.append(round(19 * min(1, max(0, rng.gauss(reward, noise)))) / 19)
        return tuple(rewards)

    def candidate(self, ease, rng):
        """How a new candidate looks to this verifier, and the chance that such a one is right."""
        looks_right = (rng.random() < ease) != (rng.random() < self.fooled)
        merit = rng.gauss(self.right if looks_right else self.wrong, self.lasting_error)
        high, low = (
            math.exp(-(((merit - mean) / self.lasting_error) ** 2) / 2)
            for mean in (self.right, self.wrong)
        )
        right = ease * (high * (1 - self.fooled) + low * self.fooled)
        wrong = (1 - ease) * (low * (1 - self.fooled) + high * self.fooled)
        return merit, right / (right + wrong)


class Chooser(Verifier):
    """A small model under scoring `choice`: its rewards are the chances of its letters."""

    deterministic = True

    def score(self, merits, rng):
        odds = [math.exp(5 * reward) for reward in super().score(merits, rng)]
        return tuple(each / sum(odds) for each in odds)


ORDINARY = Verifier("ordinary")
VERY_NOISY = Verifier("very noisy", noise=0.22, slot_bias=0.15)
VERIFIERS = [
    ORDINARY,
    Verifier(
        "decisive",
        right=0.97,
        wrong=0.1,
        lasting_error=0.04,
        fooled=0.12,
        noise=0.05,
        slot_bias=0.01,
        shift=0.02,
        contrast=0.0,
        blunders=0.04,
    ),
    Verifier("narrow", right=0.7, wrong=0.52, lasting_error=0.09, noise=0.06, slot_bias=0.03),
    Verifier("careless", right=0.85, wrong=0.3, lasting_error=0.2, blunders=0.06),
    VERY_NOISY,
    Verifier("generous", right=0.92, wrong=0.68, lasting_error=0.1, noise=0.07, held_out=True),
    Verifier("moody", shift=0.16, slot_bias=-0.08, noise=0.08, held_out=True),
    Verifier(
        "comparative", right=0.68, wrong=0.42, lasting_error=0.12, contrast=0.6, held_out=True
    ),
    Verifier("harsh", right=0.5, wrong=0.15, noise=0.09, slot_bias=0.1, fooled=0.05, held_out=True),
    Chooser("chooser", lasting_error=0.2, noise=0.07, slot_bias=0.15, blunders=0, held_out=True),
]
#: The ordinary verifier, with faults that only a group shows.
BAD_AT_GROUPS = [
    Verifier("crowded", crowding=0.5),
    Verifier("fond of the ends", slot_bias=0.12, last_bias=0.12),
]


def verdict_answer(rewards):
    """The rewards as a provider's reply, in letters with logprobs."""
    tokens = ["Compared."]
    for slot, reward in zip("ABCDE", rewards, strict=False):
        tokens += ["\n", f"<score_{slot}>", chr(ord("T") - round(19 * reward)), f"</score_{slot}>"]
    return Answer("".join(tokens), logprobs=[(token, {token: 0.0}) for token in tokens])


class Task:
    """Every schedule that plays a task meets the same candidates, verdicts and delays.

    Times are in median verifier calls.
    """

    def __init__(self, verifier, candidates, seed, candidate_time=1.0):
        self.verifier, self.seed = verifier, seed
        rng = random.Random(f"task {seed}")
        ease = rng.uniform(0.1, 0.95)
        drawn = [verifier.candidate(ease, rng) for _ in range(candidates)]
        self.merits, self.chances = zip(*drawn, strict=True)
        self.arrivals = [candidate_time * rng.lognormvariate(0, CANDIDATE_SIGMA) for _ in drawn]
        self._verdicts = {}

    def verdict(self, *asked):
        """The rewards and the duration of a call. `asked` is its candidates, then its repeat."""
        if asked not in self._verdicts:
            rng = random.Random(hash((self.seed, *asked)))
            rewards = self.verifier.score([self.merits[shown] for shown in asked[:-1]], rng)
            length = (len(rewards) + 1) / 3  # it writes as much for each candidate as for the task
            self._verdicts[asked] = rewards, length * rng.lognormvariate(0, VERDICT_SIGMA)
        return self._verdicts[asked]
