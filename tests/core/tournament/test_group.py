from statistics import fmean

import pytest

from tests.benchmarks.simulation import summarize
from tests.benchmarks.verifiers import ORDINARY, Task
from tests.core.tournament.games import consistent, game, order, slots
from verifier.core.tournament.full import FullSchedule
from verifier.core.tournament.group import GroupSchedule, overlapping_groups
from verifier.core.tournament.schedule import Rules
from verifier.core.tournament.schedules import SCHEDULES, schedule_for


def opened(answers, name="group"):
    schedule = SCHEDULES[name](Rules(candidates=len(answers)))
    schedule.enter(dict(enumerate(answers)))
    schedule.close()
    return schedule


def test_auto_is_group_for_a_request_that_offers_tools():
    assert [schedule_for("auto", tools) for tools in (True, False)] == ["group", "adaptive"]
    assert schedule_for("full", offers_tools=True) == "full"


@pytest.mark.parametrize(
    ("merits", "stop"), [([0.2, 0.9, 0.3], "clear_lead"), ([1, 1, 1], "equally_good")]
)
def test_one_verdict_is_enough_for_a_race_that_is_not_open(merits, stop):
    schedule = GroupSchedule(Rules(candidates=3))
    (match,) = game(schedule, 3, consistent(merits)).matches
    assert (sorted(match.candidates), match.round, schedule.stop) == ([0, 1, 2], "group", stop)


def test_a_close_race_is_settled_between_the_two_leaders():
    played = game(GroupSchedule(Rules(candidates=4)), 4, consistent([0.6, 0.1, 0.65, 0.1]))
    assert {frozenset(pair) for pair in slots(played.matches[1:])} == {frozenset({0, 2})}
    assert played.winner == 2


def test_a_choice_of_slot_a_is_checked_against_the_runner_up():
    def fond_of_a(*shown):
        odds = [(50 if c == shown[0] else 1) * (3 if c == best else 1) for c in shown]
        return tuple(each / sum(odds) for each in odds)

    for best in range(4):
        schedule = GroupSchedule(Rules(candidates=4, deterministic=True))
        assert game(schedule, 4, fond_of_a).winner == best


def test_groups_are_even_and_overlap_by_one():
    assert overlapping_groups([*range(5)]) == [(0, 1, 2, 3, 4)]
    assert overlapping_groups([*range(6)]) == [(0, 1, 2), (2, 3, 4, 5)]
    assert [len(group) for group in overlapping_groups([*range(16)])] == [4, 5, 5, 5]


def test_the_order_follows_the_answers_and_not_their_speed():
    def shown(answers, arrivals):
        schedule = GroupSchedule(Rules(candidates=3))
        for candidate in arrivals:
            schedule.enter({candidate: answers[candidate]})
        schedule.close()
        return schedule.next_matches()[0].candidates

    assert shown("xyz", (0, 1, 2)) == shown("xyz", (2, 0, 1))
    assert len({shown([f"{n} {c}" for c in "xyz"], (0, 1, 2)) for n in range(60)}) == 6


def test_a_group_that_fails_falls_back_to_a_ring():
    schedule = opened("xyz")
    schedule.record(*schedule.next_matches(), None)
    ring = slots(schedule.next_matches())
    assert sorted(a for a, _ in ring) == sorted(b for _, b in ring) == [0, 1, 2]


@pytest.mark.parametrize("name", ["group", "adaptive"])
@pytest.mark.parametrize(("lone_merit", "winner"), [(0.7, 1), (0.85, 0)])
def test_agreement_breaks_a_tie_but_the_lone_answer_is_judged(name, lone_merit, winner):
    schedule = opened("x" + "y" * 15, name)
    while matches := schedule.next_matches():
        for match in matches:
            schedule.record(match, consistent([lone_merit, 0.7])(*match.candidates))
    assert order(schedule)[0] == winner
    assert all(row.verdicts for row in schedule.standings())


def test_it_picks_nearly_as_well_as_full_in_far_fewer_calls():
    tasks, rules = [Task(ORDINARY, 3, seed) for seed in range(1000)], Rules(candidates=3)
    group, full = (summarize(kind, rules, tasks) for kind in (GroupSchedule, FullSchedule))
    assert fmean(full.right) - fmean(group.right) < 0.02
    assert group.calls < 1.6
