"""Schedule `pointwise`, from a client's request to the stored run."""

import pytest

from tests.gateway.sdks import every_sdk
from tests.support.provider import BEST_ANSWER, DEFAULT_CANDIDATES, Refusal, judge_by_quality


def text_of(response):
    return response.json()["choices"][0]["message"]["content"]


@every_sdk
@pytest.mark.parametrize("scoring", ["scores", "choice"])
def test_each_answer_is_shown_alone_and_the_best_is_returned(lav, provider, sdk, scoring):
    lav.set(schedule="pointwise", scoring=scoring)
    got = sdk.ask(lav.url, True)
    run = lav.run(got.run)
    assert (got.text, run["stop"], run["verifier_calls"]) == (BEST_ANSWER, "all_scored", 3)
    assert [call.prompt.count("quality=") for call in provider.verdict_calls] == [1, 1, 1]
    assert sorted(verdict["candidates"] for verdict in run["verdicts"]) == [[0], [1], [2]]
    assert {(v["a"], v["b"], len(v["rewards"])) for v in run["verdicts"]} == {(None, None, 1)}


def test_one_score_alone_picks_no_winner(lav, provider):
    lav.set(schedule="pointwise")
    provider.verifier = lambda call: (
        judge_by_quality(call) if BEST_ANSWER in call.prompt else Refusal(401, "Bad key.")
    )
    run = lav.run(lav.chat())
    assert (run["outcome"], run["winner"], run["stop"]) == ("fallback", 0, "abandoned")


def test_a_verifier_that_says_no_to_every_answer_flags_the_run(lav, provider):
    lav.set(schedule="pointwise", scoring="choice")
    provider.candidates = [f"Answer {n}. quality={n}" for n in (2, 4, 3)]
    response = lav.chat()
    assert text_of(response).endswith("quality=4") and lav.run(response)["low_scores"]
    provider.candidates = DEFAULT_CANDIDATES
    assert not lav.run(lav.chat())["low_scores"]


@pytest.mark.parametrize("schedule", ["pointwise", "adaptive", "group"])
def test_a_result_that_two_answers_share_decides_between_equal_scores(lav, provider, schedule):
    lav.set(schedule=schedule)
    endings = ["It is 41.", "That makes 51.", "The answer is 51."]
    provider.candidates = [f"quality=12\n{ending}" for ending in endings]
    assert text_of(lav.chat()).endswith("51.")
