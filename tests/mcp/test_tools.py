import asyncio
import json

import jsonschema
import pytest

from tests.core.attempts.samples import CHAT, rated
from tests.mcp.calling import call, connect, data, error
from tests.support.provider import Hang, Refusal
from tests.support.waiting import until
from verifier.core.settings.groups import Settings

CHOICE = {"prompt": "Capital?", "candidates": ["quality=3", "quality=19", "quality=9"]}

both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])


@both_eras
async def test_the_tools_schemas_follow_the_settings(lav, mode):
    async with connect(lav, mode=mode) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
    assert set(schemas) == {"lav_status", "lav_set", "lav_session", "lav_select", "echo_judge"}
    assert set(schemas["lav_session"]["properties"]) == {*Settings.declared, "session", "ticket"}
    assert "retentionDays" not in schemas["lav_set"]["properties"]
    jsonschema.validate({"numCandidates": 16, "enabled": None}, schemas["lav_set"])
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"numCandidates": 17}, schemas["lav_set"])


async def test_status_shows_settings_counters_and_the_named_session(lav):
    lav.set(pivots=1)
    status = await data(lav, "lav_status", {"session": "s"})
    assert (status["config"]["pivots"], status["session"]["id"]) == (1, "s")
    assert status["counters"] == lav.status()["counters"]


async def test_a_global_change_applies_to_the_next_request(lav, provider):
    assert (await data(lav, "lav_set", {"numCandidates": 5}))["config"]["numCandidates"] == 5
    lav.chat()
    assert len(provider.candidate_calls) == 5
    assert (await data(lav, "lav_set", {"numCandidates": None}))["config"]["numCandidates"] == 3


async def test_a_bad_change_names_each_field_and_saves_nothing(lav):
    message = await error(lav, "lav_set", {"numCandidates": 99, "colour": "red", "repeats": 1})
    assert "numCandidates" in message and "colour" in message
    assert lav.status()["config"]["repeats"] == 2


@pytest.mark.parametrize("tool", ["lav_set", "lav_session"])
@pytest.mark.parametrize(
    "change", [{"dailyTokenBudget": 5}, {"retentionDays": 1}, {"storeContent": False}]
)
async def test_agents_cannot_touch_what_is_the_owners(lav, tool, change):
    before = lav.status()["config"]
    assert next(iter(change)) in await error(lav, tool, change, headers={"X-LAV-Session": "s"})
    assert lav.status()["config"] == before


async def test_a_session_is_turned_off_read_and_made_to_inherit_again(lav):
    async def enabled(**arguments):
        return (await data(lav, "lav_session", {"session": "s", **arguments}))["enabled"]

    assert await enabled(enabled=False) is False
    assert await enabled() is False
    assert lav.run(lav.chat(headers={"X-LAV-Session": "s"}))["reason"] == "session_disabled"
    assert lav.run(lav.chat(headers={"X-LAV-Session": "other"}))["outcome"] == "selected"
    assert await enabled(enabled=None) is True


@both_eras
async def test_select_picks_the_best_and_reports_progress(lav, mode):
    steps = []

    async def on_progress(progress, total, message):
        steps.append(progress)

    async with connect(lav, mode=mode) as client:
        result = await client.call_tool("lav_select", CHOICE, progress_callback=on_progress)
    picked = result.structured_content
    assert (picked["winner"], picked["ranking"][0]) == (1, 1)
    assert lav.run(picked["run"])["origin"] == "mcp"
    assert len(steps) > 1
    assert steps == sorted(set(steps))


async def test_select_ranks_whole_attempts(lav):
    attempts = [rated(4), json.dumps(rated(16)), CHAT]
    picked = await data(lav, "lav_select", {"candidates": [], "attempts": attempts})
    assert (len(picked["attempts"]), lav.run(picked["run"])["kind"]) == (3, "attempts")


async def test_echo_judge_gives_a_table_to_read_and_the_same_as_data(lav, provider):
    def scores(call):
        mark = 5 if "I am here." in call.prompt else 2
        stages = dict.fromkeys(("perception", "mental_state", "strategy", "content"), mark)
        return json.dumps(stages | {"tone": 1})

    provider.candidates = scores
    arguments = {"user": "I am fine, really.", "candidates": ["Good!", "I am here."]}
    result = await call(lav, "echo_judge", arguments)
    assert result.structured_content["winner"] == "C2"
    assert "C1" in result.content[0].text and "{" not in result.content[0].text


async def test_select_says_when_its_pick_is_unverified(lav, provider):
    provider.verifier = Refusal(401, "Bad key.")
    picked = await data(lav, "lav_select", CHOICE)
    assert picked["outcome"] == "fallback"
    assert "Bad key." in picked["error"]


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("lav_select", {"prompt": "Hi"}, "candidates"),
        ("lav_session", {"session": 7}, "session"),
        ("echo_judge", {"candidates": ["Hi"]}, "user"),
        ("lav_other", {}, "lav_status"),
    ],
)
async def test_a_bad_call_gets_an_error_that_a_model_can_act_on(lav, tool, arguments, named):
    assert named in await error(lav, tool, arguments)


@both_eras
async def test_judging_stops_when_the_client_leaves(lav, provider, mode):
    provider.verifier = Hang()

    async def select():
        async with connect(lav, mode=mode) as client:
            await client.call_tool("lav_select", CHOICE)

    calling = asyncio.create_task(select())
    await asyncio.to_thread(until, lambda: provider.open_calls)
    calling.cancel()
    await asyncio.wait([calling])
    await asyncio.to_thread(until, lambda: not provider.open_calls, 5)
    assert not (await call(lav, "lav_status")).is_error
