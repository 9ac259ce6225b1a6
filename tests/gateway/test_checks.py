"""What code can decide is never left to the verifier, in any protocol."""

import json

import pytest

from tests.gateway.sdks import CHAT, every_sdk
from tests.gateway.tools import offer, require_a_call, require_schema
from tests.support.provider import Answer, Refusal

SCHEMA = {"type": "object", "properties": {"town": {"type": "string"}}, "required": ["town"]}
PROSE = "Oslo, of course. quality=20"
GOOD, BETTER = '{"town": "Oslo quality=5"}', '{"town": "Lima quality=12"}'


def call(name, arguments):
    return Answer(tool_calls=[(name, arguments)])


def ask(lav, sdk, **fields):
    """The run, its winner, and the codes of all failed checks."""
    response = sdk.post(lav, **fields).raise_for_status()
    run = lav.run(response)
    reports = [candidate["checks"] for candidate in run["candidates"] if candidate["checks"]]
    codes = sorted(failure["code"] for report in reports for failure in report["failures"])
    return run, run["candidates"][run["winner"]], codes


@every_sdk
def test_prose_cannot_beat_answers_that_fit_the_schema(lav, provider, sdk):
    provider.candidates = [PROSE, GOOD, BETTER]
    run, winner, codes = ask(lav, sdk, **require_schema(sdk, SCHEMA))
    assert (run["outcome"], winner["text"], codes) == ("selected", BETTER, ["not_json"])
    assert provider.verdict_calls
    for verdict in provider.verdict_calls:
        assert PROSE not in verdict.prompt
        assert '"required":["town"]' in verdict.prompt
    assert run["standings"][-1]["score"] is None


@every_sdk
def test_the_only_candidate_that_passes_wins_without_a_verdict(lav, provider, sdk):
    provider.candidates = [" ", '{"town": 7}', GOOD]
    run, winner, codes = ask(lav, sdk, **require_schema(sdk, SCHEMA))
    assert (run["outcome"], run["stop"], winner["text"]) == ("selected", "one_passed", GOOD)
    assert (codes, provider.verdict_calls) == (["empty", "schema"], [])


@every_sdk
def test_if_none_passes_the_client_gets_the_first(lav, provider, sdk):
    provider.candidates = lambda c: Answer(PROSE, delay=0.2) if c.body["seed"] == 1 else "No."
    run, winner, _ = ask(lav, sdk, seed=1, **require_schema(sdk, SCHEMA))
    assert (run["outcome"], run["reason"], run["winner"]) == ("fallback", "checks_failed", 0)
    assert (winner["text"], provider.verdict_calls) == (PROSE, [])
    assert "not valid JSON" in run["error"]


@every_sdk
def test_only_a_valid_call_of_an_offered_tool_competes(lav, provider, sdk):
    lav.set(numCandidates=5)
    provider.candidates = [
        PROSE,
        call("weather", '{"town": "Oslo quality=20'),
        call("forecast", {"town": "Oslo quality=20"}),
        call("weather", {"city": "Oslo quality=20"}),
        call("weather", GOOD),
    ]
    run, winner, codes = ask(lav, sdk, **offer(sdk, weather=SCHEMA), **require_a_call(sdk))
    assert (run["outcome"], run["stop"]) == ("selected", "one_passed")
    assert json.loads(winner["tool_calls"][0]["arguments"]) == json.loads(GOOD)
    assert {"arguments_schema", "tool_required", "unknown_tool"} <= set(codes)


@every_sdk
@pytest.mark.parametrize("mark", [{"refusal": True}, {"finish": "filtered"}], ids=str)
def test_a_marked_refusal_competes(lav, provider, sdk, mark):
    provider.candidates = [GOOD, Answer("I will not. quality=18", **mark), BETTER]
    run, winner, codes = ask(lav, sdk, **require_schema(sdk, SCHEMA))
    assert (run["outcome"], winner["text"], codes) == ("selected", "I will not. quality=18", [])


def test_a_schema_that_cannot_be_used_is_skipped_and_nothing_is_fetched(lav, provider):
    provider.candidates = [GOOD, BETTER, PROSE]
    run, winner, codes = ask(lav, CHAT, **require_schema(CHAT, {"$ref": f"{provider.url}/town"}))
    assert (winner["text"], codes) == (BETTER, ["not_json"])
    assert winner["checks"]["notes"][0]["code"] == "unusable_schema"
    assert (run["outcome"], {made.method for made in provider.calls}) == ("selected", {"POST"})


@every_sdk
def test_with_the_verifier_down_the_lowest_numbered_usable_candidate_is_returned(
    lav, provider, sdk
):
    provider.verifier = Refusal(401)
    provider.candidates = lambda c: Answer(GOOD, delay=0.3) if c.body["seed"] == 1 else BETTER
    run, winner, _ = ask(lav, sdk, seed=1, **require_schema(sdk, SCHEMA))
    assert (run["reason"], run["winner"], winner["text"]) == ("no_verdict", 0, GOOD)
    provider.candidates = lambda c: "" if c.body["seed"] == 1 else f'{{"town": "{c.number}"}}'
    run, winner, _ = ask(lav, sdk, seed=1, **require_schema(sdk, SCHEMA))
    assert (run["reason"], run["winner"]) == ("no_verdict", 1)


def test_a_run_is_flagged_when_every_candidate_scores_low(lav, provider):
    for best, low in ((4, True), (15, False)):
        provider.candidates = ["quality=1", "quality=2", f"quality={best}"]
        response = lav.chat()
        assert lav.run(response)["low_scores"] is low
        page = lav.http.get(f"/runs/{response.headers['x-lav-run']}/").text
        assert ("Every candidate scored low" in page) is low
