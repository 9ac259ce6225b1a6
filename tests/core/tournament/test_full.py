import math
from collections import Counter

import pytest

from tests.core.tournament.games import consistent, erratic, game, order, seeded, slots
from verifier.core.tournament.full import FullSchedule
from verifier.core.tournament.schedule import Rules


@pytest.mark.parametrize(("candidates", "calls"), [(0, 0), (1, 0), (2, 6), (3, 12), (5, 24)])
def test_calls_at_the_default_settings(candidates, calls):
    assert FullSchedule.most_calls(Rules(candidates=candidates)) == calls


def test_it_plays_the_ring_and_every_pair_with_a_pivot():
    for rng, rules in seeded(deterministic=False):
        n, k = rules.candidates, min(rules.pivots, rules.candidates)
        schedule = FullSchedule(rules)
        matches = game(schedule, n, erratic(rng, 0.1), rng).matches
        pivots = {row.candidate for row in schedule.standings() if row.pivot}
        later = Counter(frozenset(m.candidates) for m in matches if m.round == "pivot")
        assert (schedule.stop, len(pivots)) == ("complete", k)
        assert len(matches) == (n + k * (n - k) + k * (k - 1) // 2) * rules.repeats
        assert set(later) == {frozenset((p, c)) for p in pivots for c in range(n) if c != p}
        assert set(later.values()) == {rules.repeats}


def test_the_ring_puts_each_candidate_in_each_slot_equally_often():
    for rng, rules in seeded(deterministic=False):
        matches = game(FullSchedule(rules), rules.candidates, erratic(rng), rng).matches
        ring = slots(match for match in matches if match.round == "ring")
        for slot in zip(*ring, strict=True):
            assert Counter(slot) == dict.fromkeys(range(rules.candidates), rules.repeats)


def test_scores_are_mean_win_probabilities():
    schedule = FullSchedule(Rules(candidates=3))
    game(schedule, 3, consistent([0.2, 1.0, 0.5]))
    top = schedule.standings()[0]
    assert order(schedule) == [1, 2, 0]
    assert top.score == pytest.approx((1 / (1 + math.exp(-0.8)) + 1 / (1 + math.exp(-0.5))) / 2)
    assert [row.pivot for row in schedule.standings()] == [True, True, False]


def test_slot_bias_cancels_and_the_lowest_index_wins_the_tie():
    for rng, rules in seeded(30, repeats=2):
        schedule = FullSchedule(rules)
        assert game(schedule, rules.candidates, lambda a, b: (0.9, 0.3), rng).winner == 0
        assert {row.score for row in schedule.standings()} == {0.5}


def test_a_failed_verdict_favours_neither_side():
    schedule = FullSchedule(Rules(candidates=2))
    game(schedule, 2, lambda a, b: (1.0, 0.0) if a == 1 else None)
    assert schedule.standings()[0].score == pytest.approx(1 / (1 + math.exp(-0.5)))
    assert schedule.standings()[0].verdicts == 3
