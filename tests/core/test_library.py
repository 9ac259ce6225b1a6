import asyncio
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import verifier
from tests.support.provider import BEST_ANSWER, Hang, Refusal
from tests.support.server import MANAGE, Lav
from tests.support.small_model import small_model
from tests.support.waiting import until
from verifier.core.library.arguments import Options
from verifier.core.settings.groups import Settings

ANSWERS = ["41 quality=4", "51 quality=19", "About 50 quality=10"]


@pytest.fixture
def route(provider):
    return {"base_url": provider.url, "api_key": "sk-dummy-library-key"}


def script(folder, code, **env):
    env = Lav(folder, PYTHONPATH=MANAGE.parent, **env).env
    command = [sys.executable, "-W", "error", "-c", code]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True, timeout=240)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_select_ranks_the_candidates_and_counts_the_tokens(provider, route):
    result = verifier.select("17 × 3?", ANSWERS, model="judge", criteria="maths", **route)
    assert (result.winner, result.ranking) == (1, [1, 2, 0])
    assert result.scores[1] > result.scores[2] > result.scores[0]
    assert result.usage.input >= 100 * 2
    call = provider.verdict_calls[0]
    assert (call.key, call.body["model"]) == ("sk-dummy-library-key", "judge")
    assert "solve the problem yourself" in call.prompt


def test_compare_judges_both_orders_and_gives_two_rewards(provider, route):
    a, b = verifier.compare("17 × 3?", *ANSWERS[:2], model="judge", **route)
    assert (a, b) == pytest.approx((3 / 19, 18 / 19))
    firsts = {re.search(r"quality=\d+", call.prompt)[0] for call in provider.verdict_calls}
    assert firsts == {"quality=4", "quality=19"}
    assert verifier.compare("Which?", "Same", "Same", model="judge", **route) == (0.5, 0.5)


def test_best_of_samples_one_model_and_asks_another(provider, route):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Capital?"}]
    best = verifier.best_of(messages, n=3, model="gen", verifier_model="judge", **route)
    assert (best.text, best.candidates[best.winner], best.error) == (BEST_ANSWER, BEST_ANSWER, "")
    assert [call.body["messages"] for call in provider.candidate_calls] == [messages] * 3
    assert {call.body["model"] for call in provider.verdict_calls} == {"judge"}


def test_without_a_verdict_ranking_raises_and_best_of_still_answers(provider, route):
    provider.verifier = [Refusal(401, "Wrong key sk-dummy-library-key.")]
    with pytest.raises(verifier.NoVerdict, match=r"answered 401: Wrong key \[key\]"):
        verifier.select("Which?", ANSWERS, model="judge", **route)
    with pytest.raises(verifier.NoVerdict):
        verifier.compare("Which?", "a", "b", model="judge", **route)
    best = verifier.best_of("Capital?", model="gen", **route)
    assert best.text in best.candidates
    assert "401" in best.error


def test_a_missing_key_is_named_as_the_library_takes_it(provider):
    provider.key = "sk-dummy-wanted"
    with pytest.raises(verifier.UpstreamError, match="needs an api_key"):
        verifier.best_of("Capital?", model="gen", base_url=provider.url)


def test_bad_arguments_are_named_as_they_were_typed(provider, route):
    with pytest.raises(verifier.InvalidRequest) as raised:
        verifier.best_of("Hi", n=99, model="gen", verifier_effort="huge", base_url="ftp://x")
    assert raised.value.fields.keys() == {"n", "verifier_effort", "base_url"}
    with pytest.raises(verifier.InvalidRequest, match="base_url: Give"):
        verifier.select("Hi", ANSWERS, model="judge")
    with pytest.raises(verifier.InvalidRequest, match="candidates: Give"):
        verifier.select("Hi", "one string", model="judge", **route)
    with pytest.raises(TypeError, match="numCandidates"):
        verifier.select("Hi", ANSWERS, model="judge", numCandidates=2, **route)
    assert not provider.calls


def test_every_setting_that_applies_is_a_typed_option():
    own = {"enabled", "num_candidates", "verifier_provider", "verifier_model"}
    own |= {"sampling", "shadow_percent", "track_progress"}  # these are about the gateway's traffic
    assert {
        item.attribute for item in Settings.declared.values()
    } - own <= Options.__optional_keys__


def test_every_export_exists():
    assert all(getattr(verifier, name).__name__ == name for name in verifier.__all__)


async def test_the_plain_form_works_inside_a_running_loop(route):
    assert verifier.select("Which?", ANSWERS, model="judge", **route).winner == 1
    assert (await verifier.aselect("Which?", ANSWERS, model="judge", **route)).winner == 1


def test_threads_can_call_at_once(route):
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(verifier.select, "?", ANSWERS, model="j", **route) for _ in range(8)]
    assert [call.result().winner for call in calls] == [1] * 8


async def test_cancelling_ends_the_calls(provider, route):
    provider.verifier = [Hang()]
    task = asyncio.create_task(verifier.aselect("Which?", ANSWERS, model="judge", **route))
    await asyncio.to_thread(until, lambda: provider.open_calls)
    task.cancel()
    await asyncio.to_thread(until, lambda: not provider.open_calls)


def test_a_script_needs_no_django_leaves_no_file_and_ends_cleanly(route, tmp_path):
    printed = script(
        tmp_path,
        f"""
import asyncio, sys, verifier
print("httpx" in sys.modules)
print(verifier.select("?", {ANSWERS}, model="j", **{route}).winner)
for _ in range(2):
    print(asyncio.run(verifier.aselect("?", {ANSWERS}, model="j", **{route})).winner)
print("django" in sys.modules)
""",
    )
    assert printed.split() == ["False", "1", "1", "1", "False"]
    assert list(tmp_path.iterdir()) == []


def test_the_embedded_model_judges_with_no_provider(tmp_path):
    code = "import verifier; print(sum(verifier.compare('2+2?', '4', '5', model='local')))"
    assert float(script(tmp_path, code, LAV_LOCAL_MODEL=small_model())) == pytest.approx(1)


def test_a_check_vetoes_before_the_verifier_judges(provider, route):
    result = verifier.select(
        "17 × 3?", ANSWERS, model="judge", checks=[lambda _, text: "51" not in text], **route
    )
    assert (result.ranking, result.scores[1]) == ([2, 0, 1], None)
    assert all("quality=19" not in call.prompt for call in provider.calls)


def test_checks_that_score_need_no_model():
    async def length(prompt, candidate):
        return len(candidate)

    result = verifier.select("Say much", ["a", "ccc", "bb"], checks=[length])
    assert (result.ranking, result.scores, result.usage.total) == ([1, 2, 0], [1, 3, 2], 0)


@pytest.mark.parametrize("check", [lambda *_: False, lambda *_: 1 / 0])
def test_select_raises_where_checks_alone_pick_nothing(check):
    with pytest.raises(verifier.NoVerdict):
        verifier.select("Say much", ["a", "b"], checks=[check])


def test_best_of_takes_checks(provider, route):
    best = verifier.best_of("Capital?", model="gen", checks=[lambda _, a: "Lyon" in a], **route)
    assert ("Lyon" in best.text, best.error, provider.verdict_calls) == (True, "", [])


def test_compare_scores_an_empty_answer_too(provider, route):
    verifier.compare("17 × 3?", "", "51", model="judge", **route)
    assert "[An empty reply.]" in provider.verdict_calls[0].prompt
