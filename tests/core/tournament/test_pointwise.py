from tests.core.tournament.games import consistent, game, order, slots
from verifier.core.tournament.pointwise import PointwiseSchedule
from verifier.core.tournament.schedule import Rules


def scored(answers, rewards, results=None):
    schedule = PointwiseSchedule(Rules(candidates=len(answers)))
    schedule.enter(dict(enumerate(answers)), results)
    schedule.close()
    for match in schedule.next_matches():
        schedule.record(match, (rewards[match.candidates[0]],))
    return schedule


def test_each_entry_gets_one_verdict_and_its_reward_is_its_score():
    schedule = PointwiseSchedule(Rules(candidates=3))
    played = game(schedule, 3, consistent([0.25, 0.75, 0.5]))
    assert (slots(played.matches), schedule.stop) == ([(0,), (1,), (2,)], "all_scored")
    assert [(row.candidate, row.score) for row in schedule.standings()] == [
        (1, 0.75),
        (2, 0.5),
        (0, 0.25),
    ]


def test_judging_starts_with_the_second_distinct_answer_while_others_still_stream():
    schedule = PointwiseSchedule(Rules(candidates=4))
    schedule.enter({1: "x", 2: "x"})
    assert schedule.next_matches() == []
    schedule.enter({0: "y"})
    matches = schedule.next_matches()
    assert slots(matches) == [(1,), (0,)]
    for match in matches:
        schedule.record(match, (0.5,))
    assert schedule.stop is None


def test_answers_without_a_result_do_not_agree():
    schedule = scored("abc", [0.6, 0.5, 0.5], {0: "7", 1: None, 2: None})
    assert [row.score for row in schedule.standings()] == [0.6, 0.5, 0.5]


def test_agreement_breaks_a_tie_at_the_top_of_the_scale():
    assert order(scored("abc", [1.0, 1.0, 1.0], {0: "7", 1: "8", 2: "8"})) == [1, 2, 0]
