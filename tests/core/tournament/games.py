"""Seeded tournaments for the schedules' tests."""

import random

from tests.benchmarks.simulation import play
from verifier.core.tournament.schedule import Rules


def random_rules(rng, **fixed):
    drawn = {
        "candidates": rng.choice([2, 3, 3, 4, 5, 8, 16]),
        "pivots": rng.choice([1, 2, 2, 3, 16]),
        "repeats": rng.choice([1, 2, 2, 3, 8]),
        "seed": rng.randrange(1000),
        "deterministic": rng.random() < 0.3,
    }
    return Rules(**drawn | fixed)


def seeded(count=150, **fixed):
    for seed in range(count):
        rng = random.Random(seed)
        yield rng, random_rules(rng, **fixed)


def game(schedule, candidates, rewards, rng=None):
    """Without `rng`, candidates arrive together and every verdict takes the same time."""
    arrivals = [rng.choice([1, 3 * rng.random()]) if rng else 1 for _ in range(candidates)]
    return play(
        schedule, arrivals, lambda *asked: (rewards(*asked[:-1]), rng.random() if rng else 1)
    )


def consistent(merits):
    return lambda *shown: tuple(merits[candidate] for candidate in shown)


def erratic(rng, failures=0.0):
    return lambda *shown: None if rng.random() < failures else tuple(rng.random() for _ in shown)


def slots(matches):
    return [match.candidates for match in matches]


def order(schedule):
    return [standing.candidate for standing in schedule.standings()]
