from dataclasses import replace
from itertools import permutations

import pytest

from tests.benchmarks.verifiers import ORDINARY, Task
from tests.storage.history.records import finished
from tests.web.insights.games import played
from verifier.core.intervals import wilson_interval
from verifier.core.runs.record import VerdictRecord
from verifier.storage.measures.symptoms import symptoms_of
from verifier.storage.measures.totals import add_to
from verifier.web.insights.health import checks_of
from verifier.web.insights.shares import Share

THREE = ["short", "a little longer", "by far the longest of the three"]


def figures(*records):
    total = {}
    for record in records:
        add_to(total, symptoms_of(record))
    return total


def checks(*records):
    return {check.name: check for check in checks_of(figures(*records))}


def run(*verdicts, answers=THREE):
    return finished(answers=answers, verdicts=verdicts)


def test_slot_bias_is_what_is_left_when_merits_cancel_around_the_ring():
    # Merits of 0.2, 0.5 and 0.7, and 0.1 for sitting in slot A. The rematch does not count.
    ring = run((0, 1, 0.3, 0.5), (1, 2, 0.6, 0.7), (2, 0, 0.8, 0.2), (2, 1, 1.0, 0.0, "pivot"))
    slot = checks(ring)["slot"]
    assert (slot.value, slot.runs, slot.status) == (pytest.approx(0.1), 1, "unsure")


def in_a_group(order, rewards):
    record = run()
    record.verdicts = [
        VerdictRecord(index=0, candidates=order, round="group", state="scored", rewards=rewards)
    ]
    return record


def test_groups_show_a_bias_for_the_first_place_and_for_length():
    merits = [0.2, 0.5, 0.7]
    runs = [
        in_a_group(order, tuple(merits[c] + 0.1 * (c == order[0]) for c in order))
        for order in permutations(range(3))
    ]
    found = checks(*runs)
    assert (found["slot"].value, found["slot"].runs) == (pytest.approx(0.1), 6)
    assert found["longer"].share == Share(18, 18, 6)


def test_scores_of_single_answers_show_a_bias_for_length_and_none_for_a_place():
    record = run()
    record.settings["schedule"] = "pointwise"
    record.verdicts = [
        VerdictRecord(index=c, candidates=(c,), round="single", state="scored", rewards=(reward,))
        for c, reward in enumerate([0.2, 0.7, 0.5])
    ]
    assert checks(record)["longer"].share == Share(2, 3, 1)
    assert "slot" not in figures(record)


def test_a_few_runs_raise_no_alarm():
    flipped = run((0, 1, 0.9, 0.1), (1, 0, 0.6, 0.5))
    assert [checks(*[flipped] * n)["flips"].status for n in (1, 9, 10)] == ["unsure"] * 2 + ["bad"]


def test_an_open_ring_says_nothing_about_slots_or_length():
    found = checks(run((0, 1, 0.9, 0.5), (1, 2, 0.5, 0.1)))
    assert (found["slot"].status, found["longer"].status) == ("unmeasured", "unmeasured")


def test_a_flip_is_the_same_slot_winning_both_orders():
    pairs = [
        run((0, 1, 0.9, 0.1), (1, 0, 0.6, 0.5)),
        run((0, 1, 0.1, 0.9), (1, 0, 0.5, 0.6)),
        run((0, 1, 0.9, 0.1), (1, 0, 0.1, 0.9)),
        run((0, 1, 0.9, 0.1), (1, 0, 0.5, 0.5)),
        run((0, 1, 0.9, 0.1), (1, 0, 0.9, 0.1), answers=["copy", "copy"]),
    ]
    assert checks(*pairs)["flips"].share == Share(2, 4, 4)


def test_rematches_count_apart():
    total = figures(run((0, 1, 0.6, 0.5), (1, 0, 0.6, 0.5, "pivot")))
    assert Share.named("flips", total).cases == 0
    assert Share.named("rematches", total) == Share(1, 1, 1)


def test_length_is_judged_after_the_slots_cancel():
    # Slot A wins every verdict, but by merit the order is 1, 2, 0.
    ring = run((0, 1, 0.6, 0.5), (1, 2, 1.0, 0.4), (2, 0, 0.9, 0.1))
    assert checks(ring)["longer"].share == Share(2, 3, 1)
    alike = run((0, 1, 0.9, 0.1), (1, 0, 0.1, 0.9), answers=["x" * 100, "y" * 105])
    assert checks(alike)["longer"].value is None


def test_unreadable_verdicts_are_a_share_of_those_that_ended():
    record = run((0, 1, None, None), (1, 2, 0.5, 0.1), (2, 0, 0.5, 0.1), (1, 0, None, None))
    record.verdicts[3].state = "cancelled"
    assert checks(record)["unreadable"].share == Share(1, 3, 1)


def test_one_runs_cases_count_as_one_observation():
    assert Share(30, 60, runs=10).interval == wilson_interval(5, 10)


@pytest.mark.parametrize(("count", "status"), [(2, "unsure"), (30, "bad")])
def test_advice_waits_for_enough_evidence(count, status):
    longer_wins = run((0, 1, 0.5, 0.6), (1, 0, 0.9, 0.2), answers=THREE[:2])
    found = checks(*[longer_wins] * count)
    assert (found["slot"].status, found["longer"].status) == (status, status)
    assert found["longer"].advice.startswith("Longer")


def simulate(slot_bias, candidates, *, best_first):
    """Shorter answers arrive first, and the adaptive schedule seats them by arrival."""
    verifier = replace(ORDINARY, slot_bias=slot_bias, right=0.65, blunders=0)
    for seed in range(600):
        task = Task(verifier, candidates, seed)
        if best_first:
            task.merits, task.arrivals = sorted(task.merits, reverse=True), sorted(task.arrivals)
        yield played(task, ["x" * int(1000 * at) + str(i) for i, at in enumerate(task.arrivals)])


@pytest.mark.parametrize("candidates", [3, 5])
@pytest.mark.parametrize("slot_bias", [0, 0.15])
def test_slot_bias_is_recovered_when_better_answers_arrive_first(slot_bias, candidates):
    slot = checks(*simulate(slot_bias, candidates, best_first=True))["slot"]
    assert slot.value == pytest.approx(slot_bias, abs=0.015)
    assert slot.status == ("bad" if slot_bias else "fine")


def test_slot_bias_is_not_mistaken_for_a_preference_for_length():
    longer = checks(*simulate(0.15, 3, best_first=False))["longer"]
    assert longer.interval[0] < 0.5 < longer.interval[1]
