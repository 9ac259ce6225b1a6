"""`lav_session` changes the session that made the call, or none."""

import re
import sqlite3
from contextlib import closing

import pytest

from tests.gateway.sdks import CHAT, MESSAGES, both_ways, every_sdk
from tests.mcp.calling import data, error
from tests.support.provider import Answer

OFF = {"enabled": False}


def model_calls_tool(lav, provider, session, arguments=OFF, sdk=CHAT, streamed=True):
    provider.candidates = [Answer("On it.", tool_calls=[("mcp__lav__lav_session", arguments)])]
    return sdk.ask(lav.url, streamed, extra_headers={"X-LAV-Session": session})


def turned_off(lav):
    return [s for s in "ab" if not lav.http.get(f"/api/sessions/{s}").json()["enabled"]]


def sql(lav, statement):
    with closing(sqlite3.connect(lav.home / "lav.sqlite3", timeout=20)) as database, database:
        database.execute(statement)


@pytest.fixture(autouse=True)
def _no_relayed_calls(lav):
    sql(lav, "DELETE FROM verifier_relayedtoolcall")


@every_sdk
@both_ways
@pytest.mark.parametrize("candidates", [3, 1], ids=["verified", "passed through"])
async def test_the_relayed_call_tells_the_session(lav, provider, sdk, streamed, candidates):
    lav.set(numCandidates=candidates)
    model_calls_tool(lav, provider, "a", OFF, sdk, streamed)
    model_calls_tool(lav, provider, "b", {"repeats": 1}, sdk, streamed)
    assert (await data(lav, "lav_session", OFF))["id"] == "a"
    assert turned_off(lav) == ["a"]


async def test_a_call_that_was_never_relayed_changes_nothing(lav):
    lav.chat(headers={"X-LAV-Session": "a"})
    assert "session" in await error(lav, "lav_session", OFF)
    assert turned_off(lav) == []


async def test_a_relayed_call_is_good_for_one_use(lav, provider):
    model_calls_tool(lav, provider, "a")
    await data(lav, "lav_session", OFF)
    await error(lav, "lav_session", OFF)


@pytest.mark.parametrize("rival", ["b", ""], ids=["another session", "a client with no session"])
async def test_equal_calls_are_told_apart_by_a_ticket(lav, provider, rival):
    model_calls_tool(lav, provider, "a")
    model_calls_tool(lav, provider, rival)
    ticket = re.search(r'"ticket": "(\w+)"', await error(lav, "lav_session", OFF))[1]
    assert turned_off(lav) == []

    model_calls_tool(lav, provider, "a", OFF | {"ticket": ticket})
    await data(lav, "lav_session", OFF | {"ticket": ticket})
    assert turned_off(lav) == ["a"]


@pytest.mark.parametrize("arguments", [OFF, OFF | {"session": "", "ticket": ""}])
async def test_an_old_call_identifies_nobody_and_still_counts_as_a_rival(lav, provider, arguments):
    model_calls_tool(lav, provider, "a", arguments)
    sql(lav, "UPDATE verifier_relayedtoolcall SET created = datetime('now', '-10 minutes')")
    await error(lav, "lav_session", arguments)
    model_calls_tool(lav, provider, "b", arguments)
    await error(lav, "lav_session", arguments)
    assert turned_off(lav) == []


async def test_the_calls_id_settles_it_where_the_client_sends_one(lav, provider):
    got = model_calls_tool(lav, provider, "a", sdk=MESSAGES)
    model_calls_tool(lav, provider, "b", sdk=MESSAGES)
    meta = {"claudecode/toolUseId": got.whole["content"][-1]["id"]}
    await data(lav, "lav_session", OFF, meta=meta)
    assert turned_off(lav) == ["a"]


@pytest.mark.parametrize("word", [{"meta": {"threadId": "b"}}, {"headers": {"X-LAV-Session": "b"}}])
async def test_a_client_that_names_its_session_is_believed(lav, provider, word):
    model_calls_tool(lav, provider, "a")
    await data(lav, "lav_session", OFF, **word)
    assert turned_off(lav) == ["b"]
    assert (await data(lav, "lav_session", OFF))["id"] == "a"


async def test_an_id_that_the_model_made_up_is_refused(lav, provider):
    arguments = OFF | {"session": "current"}
    model_calls_tool(lav, provider, "a", arguments)
    assert "no such session" in await error(lav, "lav_session", arguments)


async def test_another_worker_knows_the_call(provider, start_lav):
    lav = start_lav()  # a second worker would take over the shared server's server.json
    other = start_lav(LAV_HOME=lav.home)
    model_calls_tool(lav, provider, "a")
    assert (await data(other, "lav_session", OFF))["id"] == "a"
