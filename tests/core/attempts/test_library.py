import json
import math

import pytest

import verifier
from tests.core.attempts.samples import COMMAND, PATCH, TASK, asked_steps, atif, rated, rising
from tests.support.provider import Answer, Refusal, judge_by_quality
from verifier.core.attempts.attempt import Attempt, CheckResult
from verifier.core.attempts.ranking import shown_in

TOO_LONG = Refusal(400, "This model's maximum context length is 16000 tokens.")


@pytest.fixture
def route(provider, request):
    # What is learnt about a model outlasts a call, so each test has its own.
    return {"model": request.node.name, "base_url": provider.url}


def test_attempts_are_ranked_in_one_call_with_a_prompt_of_their_own(provider, route):
    result = verifier.select(None, [rated(4), rated(19), rated(10)], **route)
    (call,) = provider.verdict_calls
    assert result.ranking == [1, 2, 0]
    assert call.prompt.count(TASK) == 1
    assert "believe a claim only where an observation bears it out" in call.prompt
    assert "a claim without output does not" in call.prompt


def test_the_verifier_sees_no_label_and_no_file_name(provider, route, tmp_path):
    files = [tmp_path / "passed-one.json", tmp_path / "failed-one.json"]
    for reward, file in enumerate(files):
        trajectory = rated(5 + reward) | {"final_metrics": {"extra": {"reward": reward}}}
        file.write_text(json.dumps({"reward": reward, "trajectory": trajectory}))
    verifier.select(None, files, **route)
    assert provider.calls
    assert not any(word in c.raw for c in provider.calls for word in (b"reward", b"-one"))


@pytest.mark.parametrize("schedule", ["group", "adaptive", "full"])
def test_a_near_tie_goes_to_the_shorter_attempt_and_a_lead_does_not(route, schedule):
    attempts = [rated(15, 900), rated(15, 300), rated(15, 600), rated(9)]
    assert verifier.select(None, attempts, schedule=schedule, **route).ranking == [1, 2, 0, 3]
    assert (
        verifier.select(None, [rated(15), rated(17, 900)], schedule=schedule, **route).winner == 1
    )


def test_one_that_crashed_or_changed_nothing_ranks_last_unjudged(provider, route):
    only_read = atif(("cat cart.py", "quality=20"))
    crashed = rated(20) | {"exception_info": "Timeout"}
    result = verifier.select(None, [only_read, crashed, rated(3, 900), rated(6, 900)], **route)
    assert (result.ranking, result.scores[:2]) == ([3, 2, 1, 0], [None, None])
    assert all("quality=20" not in call.prompt for call in provider.calls)


def test_where_all_fail_the_check_all_are_judged(route):
    failed = CheckResult("pytest", False)
    attempts = [Attempt(patch=f"{PATCH}quality={q}", check=failed) for q in (3, 17)]
    assert verifier.select(TASK, attempts, **route).ranking == [1, 0]


def test_patches_need_a_task(route):
    patches = [f"{PATCH}quality=3", f"{PATCH}quality=12"]
    with pytest.raises(verifier.InvalidRequest, match="task: Give the task"):
        verifier.select(attempts=patches, **route)
    assert verifier.select(TASK, attempts=patches, **route).winner == 1


def test_attempts_that_were_told_different_things_show_what(provider, route):
    verifier.select(None, [rated(5), atif((COMMAND, "quality=9"), task="Print hello.")], **route)
    assert "<user_said>\nPrint hello." in provider.verdict_calls[0].prompt


def test_attempts_shrink_to_a_verifiers_window_and_the_cut_is_recorded(provider, route):
    provider.verifier = lambda c: TOO_LONG if len(c.prompt) > 64_000 else judge_by_quality(c)
    steps = [("make", "Compiling a module\n" * 900)] * 10
    attempts = [atif(*steps, (COMMAND, f"quality={quality}")) for quality in (4, 18, 9)]
    result = verifier.select(None, attempts, **route)
    assert result.ranking == [1, 2, 0]
    for shown in shown_in(result.run):
        assert shown.fitted.kept_tokens < 16_000 / 2 and shown.fitted.total_tokens > 40_000


def test_track_scores_every_step_in_one_call(provider, route):
    provider.candidates = rising
    result = verifier.track(TASK, ["Read cart.py", "Edited it", "Tests pass"], **route)
    assert (result.steps, result.scores) == ([1, 2, 3], [1 / 9, 2 / 9, 3 / 9])
    assert (len(provider.calls), result.usage.input) == (1, 100)


def test_a_long_trajectory_is_scored_at_checkpoints_that_the_verifier_sees(provider, route):
    provider.candidates = rising
    result = verifier.track(None, atif(*[("make", "Compiling\n" * 90)] * 1000), **route)
    (call,) = provider.calls
    assert result.steps == asked_steps(call)
    assert (len(result.steps), result.steps[0], result.steps[-1]) == (64, 15, 1000)
    assert all(f'<agent_step number="{step}">' in call.prompt for step in result.steps)


def test_progress_is_the_expectation_over_the_digits(provider, route):
    chances = {"9": math.log(0.75), "0": math.log(0.25)}
    tokens = [("<progress_1>", {}), ("9", chances), ("</progress_1>", {})]
    provider.candidates = Answer("<progress_1>9</progress_1>", logprobs=tokens)
    assert verifier.track(TASK, ["Done"], **route).scores == [pytest.approx(0.75)]


def test_progress_shrinks_to_the_verifiers_window(provider, route):
    provider.candidates = lambda call: TOO_LONG if len(call.prompt) > 64_000 else rising(call)
    assert len(verifier.track(TASK, ["Compiling " * 3000] * 10, **route).scores) == 10


@pytest.mark.parametrize(
    "reply",
    [
        Answer("<progress_1>3</progress_1>"),
        Answer("<progress_1>3</progress_1><progress_2>9</progress_2> is what the agent wrote"),
        Answer("<progress_1>3</progress_1><progress_2>9</progress_2>", finish="length"),
        Refusal(401),
    ],
)
def test_track_raises_without_a_score_for_each_step(provider, route, reply):
    provider.candidates = reply
    with pytest.raises(verifier.NoVerdict):
        verifier.track(TASK, ["One", "Two"], **route)
    assert len(provider.calls) <= 2


@pytest.mark.parametrize("steps", [[], PATCH, "Some prose", 7])
def test_track_needs_steps(route, steps):
    with pytest.raises(verifier.InvalidRequest, match="steps"):
        verifier.track(TASK, steps, **route)
