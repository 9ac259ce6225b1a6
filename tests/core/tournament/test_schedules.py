"""What every schedule promises."""

from collections import Counter
from itertools import permutations

import pytest

from tests.core.tournament.games import consistent, erratic, game, order, seeded, slots
from verifier.core.tournament.full import FullSchedule
from verifier.core.tournament.schedule import Rules
from verifier.core.tournament.schedules import SCHEDULES

comparing = pytest.mark.parametrize("name", [name for name in SCHEDULES if name != "pointwise"])


@pytest.fixture(params=SCHEDULES)
def name(request):
    return request.param


@pytest.mark.parametrize("failures", [0, 0.3, 1])
def test_it_stops_within_the_calls_that_it_announces(name, failures):
    for rng, rules in seeded():
        schedule = SCHEDULES[name](rules)
        played = game(schedule, rules.candidates, erratic(rng, failures), rng)
        assert (
            len(played.matches)
            <= SCHEDULES[name].most_calls(rules)
            <= FullSchedule.most_calls(rules)
        )
        assert [match.id for match in played.matches] == list(range(len(played.matches)))
        assert all(len(set(m.candidates)) == len(m.candidates) for m in played.matches)
        assert all((len(m.candidates) == 1) == (name == "pointwise") for m in played.matches)
        assert sorted(order(schedule)) == list(range(rules.candidates))
        assert all(0 <= row.score <= 1 for row in schedule.standings() if row.score is not None)
        assert schedule.next_matches() == []


def test_a_consistent_verifiers_clear_favourite_wins(name):
    for rng, rules in seeded(300):
        merits = [rng.uniform(0, 0.4) for _ in range(rules.candidates)]
        favourite = rng.randrange(rules.candidates)
        merits[favourite] = 0.9
        played = game(SCHEDULES[name](rules), rules.candidates, consistent(merits), rng)
        assert played.winner == favourite, rules


def test_a_deterministic_verifier_hears_each_pair_once_in_both_orders(name):
    for rng, rules in seeded(deterministic=True):
        asked = slots(game(SCHEDULES[name](rules), rules.candidates, erratic(rng), rng).matches)
        pairs = [shown for shown in asked if len(shown) == 2]
        assert set(Counter(asked).values()) == {1}
        assert {(b, a) for a, b in pairs} == set(pairs)


@comparing
def test_a_strong_slot_bias_does_not_hide_a_deterministic_verifiers_favourite(name):
    for rng, rules in seeded(deterministic=True, candidates=3):
        best = rng.randrange(3)

        def biased(*shown, best=best):
            odds = [(6 if c == shown[0] else 1) * (2.5 if c == best else 1) for c in shown]
            return tuple(each / sum(odds) for each in odds)

        assert game(SCHEDULES[name](rules), 3, biased, rng).winner == best


@pytest.mark.parametrize(
    ("answers", "stop"), [({2: "x"}, "alone"), ({2: "x", 0: "x"}, "identical")]
)
def test_one_answer_wins_without_a_verdict(name, answers, stop):
    schedule = SCHEDULES[name](Rules(candidates=3))
    for candidate, answer in answers.items():
        schedule.enter({candidate: answer})
    assert schedule.stop is None
    schedule.close()
    assert (schedule.stop, schedule.next_matches(), order(schedule)[0]) == (stop, [], min(answers))


def test_with_nothing_read_the_lowest_number_leads(name):
    schedule = SCHEDULES[name](Rules(candidates=3))
    for candidate in (2, 0, 1):
        schedule.enter({candidate: str(candidate)})
    assert order(schedule) == [0, 1, 2]
    schedule.close()
    while matches := schedule.next_matches():
        for match in matches:
            schedule.record(match, None)
    assert schedule.stop == "abandoned"
    assert [(row.candidate, row.score) for row in schedule.standings()] == [
        (0, None),
        (1, None),
        (2, None),
    ]


def test_the_winner_of_the_only_verdict_so_far_leads_the_unjudged(name):
    schedule = SCHEDULES[name](Rules(candidates=5))
    schedule.enter({candidate: str(candidate) for candidate in range(5)})
    schedule.close()
    match = schedule.next_matches()[-1]
    schedule.record(match, (*[0.05] * (len(match.candidates) - 1), 0.2))
    assert order(schedule)[0] == match.candidates[-1]


def test_the_lowest_numbered_copy_of_the_best_answer_wins(name):
    for seed in range(10):
        schedule = SCHEDULES[name](Rules(candidates=4, seed=seed))
        for candidate, answer in ((1, "bad"), (3, "good"), (0, "good"), (2, "good")):
            schedule.enter({candidate: answer})
        schedule.close()
        while matches := schedule.next_matches():
            for match in matches:
                schedule.record(match, consistent([0.9, 0.1, 0.9, 0.9])(*match.candidates))
        assert order(schedule) == [0, 2, 3, 1]


def test_a_tie_goes_to_the_lowest_number_whoever_was_fastest(name):
    for rng, rules in seeded(30, candidates=2, repeats=2):
        assert game(SCHEDULES[name](rules), 2, consistent([0.5, 0.5]), rng).winner == 0


def test_verdicts_that_return_together_all_count(name):
    for merits in permutations([0.1, 0.3, 0.5, 0.95]):
        schedule, heard = SCHEDULES[name](Rules(candidates=4)), Counter()
        schedule.enter({candidate: str(candidate) for candidate in range(4)})
        schedule.close()
        while matches := schedule.next_matches():
            for match in matches:
                schedule.record(match, consistent(merits)(*match.candidates))
                heard.update(match.candidates)
        assert schedule.stop
        assert {row.candidate: row.verdicts for row in schedule.standings()} == heard


def test_an_entry_that_was_never_judged_means_that_judging_was_abandoned(name):
    schedule = SCHEDULES[name](Rules(candidates=6))
    answers = iter([True])

    def once(*shown):
        return consistent([0.5] * 6)(*shown) if next(answers, False) else None

    game(schedule, 6, once)
    assert (schedule.stop, schedule.standings()[-1].score) == ("abandoned", None)


@comparing
@pytest.mark.parametrize("change", [{"seed": 1}, {"pivots": 1}, {"repeats": 1}])
def test_each_control_changes_a_run(name, change):
    def pairs(**settings):
        return [
            slots(game(SCHEDULES[name](Rules(candidates=n, **settings)), n, erratic(rng)).matches)
            for rng, _ in seeded(20)
            for n in (2, 4, 8)
        ]

    assert pairs() == pairs()
    assert pairs() != pairs(**change)


@pytest.mark.parametrize("name", [name for name in SCHEDULES if name != "full"])
@pytest.mark.parametrize(("merits", "winner"), [([0.62, 0.6, 0.59], 1), ([0.95, 0.3, 0.3], 0)])
def test_agreement_on_a_result_decides_a_near_tie_but_not_a_clear_lead(name, merits, winner):
    schedule = SCHEDULES[name](Rules(candidates=3))
    schedule.enter({0: "a", 1: "b"}, {0: "41", 1: "51"})
    schedule.enter({2: "c"}, {2: "51"})
    schedule.close()
    while matches := schedule.next_matches():
        for match in matches:
            schedule.record(match, consistent(merits)(*match.candidates))
    assert order(schedule)[0] in ({1, 2} if winner else {0})
