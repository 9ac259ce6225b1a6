from collections import Counter
from statistics import fmean

import pytest

from tests.benchmarks.simulation import summarize
from tests.benchmarks.verifiers import ORDINARY, VERY_NOISY, Task
from tests.core.tournament.games import consistent, erratic, game, seeded, slots
from verifier.core.tournament.adaptive import AdaptiveSchedule
from verifier.core.tournament.full import FullSchedule
from verifier.core.tournament.schedule import Rules


def test_it_never_asks_for_more_than_full_does():
    for rng, rules in seeded():
        adaptive, full = (
            len(game(kind(rules), rules.candidates, erratic(rng, 0.1), rng).matches)
            for kind in (AdaptiveSchedule, FullSchedule)
        )
        assert adaptive <= full, rules


def test_repeats_caps_a_directed_pair_and_later_pairs_include_a_pivot():
    for rng, rules in seeded():
        schedule = AdaptiveSchedule(rules)
        matches = game(schedule, rules.candidates, erratic(rng), rng).matches
        pivots = {row.candidate for row in schedule.standings() if row.pivot}
        assert max(Counter(slots(matches)).values()) <= rules.repeats
        assert len(pivots) <= rules.pivots
        assert all(set(m.candidates) & pivots for m in matches if m.round == "pivot")


def test_every_entry_is_judged_before_it_stops():
    for rng, rules in seeded():
        schedule = AdaptiveSchedule(rules)
        game(schedule, rules.candidates, erratic(rng), rng)
        assert all(row.verdicts and row.uncertainty > 0 for row in schedule.standings())


def test_a_pair_starts_while_others_still_stream_but_cannot_end_the_run():
    schedule = AdaptiveSchedule(Rules(candidates=3))
    schedule.enter({2: "x"})
    assert schedule.next_matches() == []
    schedule.enter({0: "y"})
    (match,) = schedule.next_matches()
    assert set(match.candidates) == {0, 2}
    schedule.record(match, (1.0, 0.0))
    assert schedule.stop is None


def test_copies_are_one_entry():
    schedule = AdaptiveSchedule(Rules(candidates=4))
    schedule.enter({0: "x", 1: "x", 2: "y", 3: "y"})
    schedule.close()
    assert sorted(slots(schedule.next_matches())) == [(0, 2), (2, 0)]


def test_two_entries_are_heard_in_both_orders():
    schedule = AdaptiveSchedule(Rules(candidates=2))
    schedule.enter({0: "x", 1: "y"})
    schedule.close()
    first, second = schedule.next_matches()
    schedule.record(first, (1.0, 0.0))
    assert (schedule.stop, schedule.next_matches()) == (None, [])
    schedule.record(second, (0.0, 1.0))
    assert schedule.stop == "clear_lead"


@pytest.mark.parametrize(
    ("merits", "stop", "most"), [([0.1, 0.9, 0.2], "clear_lead", 3), ([1, 1, 1], "equally_good", 7)]
)
def test_it_says_why_it_stopped(merits, stop, most):
    schedule = AdaptiveSchedule(Rules(candidates=3))
    assert len(game(schedule, 3, consistent(merits)).matches) <= most
    assert schedule.stop == stop


@pytest.mark.parametrize("candidates", [2, 3, 5, 16])
def test_a_broken_verifier_is_given_up_on(candidates):
    schedule, calls = AdaptiveSchedule(Rules(candidates=candidates)), 0
    for candidate in range(candidates):
        schedule.enter({candidate: str(candidate)})
        if candidate == candidates - 1:
            schedule.close()
        while matches := schedule.next_matches():
            for match in matches:
                calls += 1
                schedule.record(match, None)
    assert (schedule.stop, calls) == ("abandoned", min(3, candidates))


def test_an_entry_whose_ring_verdicts_failed_gets_another_chance():
    for seed in range(10):
        heard = []

        def flaky(a, b, heard=heard):
            heard += [3] if 3 in (a, b) else []
            return None if 3 in (a, b) and len(heard) <= 2 else (a / 3, b / 3)

        assert game(AdaptiveSchedule(Rules(candidates=4, seed=seed)), 4, flaky).winner == 3


def test_it_picks_nearly_as_well_as_full_and_spends_more_on_a_noisy_verifier():
    rules, calls = Rules(candidates=3), []
    for verifier, allowed in ((ORDINARY, 0.007), (VERY_NOISY, 0.02)):
        tasks = [Task(verifier, 3, seed) for seed in range(1000)]
        adaptive, full = (
            summarize(kind, rules, tasks) for kind in (AdaptiveSchedule, FullSchedule)
        )
        assert fmean(full.right) - fmean(adaptive.right) < allowed
        assert adaptive.wait < full.wait / 2
        calls.append(adaptive.calls)
    assert calls[0] < calls[1] < 4.5
