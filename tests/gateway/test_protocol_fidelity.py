"""What an SDK assembles through LAV is what it assembles from the winner directly."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gateway.sdks import CHAT, MESSAGES, RESPONSES, both_ways, every_sdk
from tests.gateway.tools import offer
from tests.support.provider import BEST_ANSWER, Answer
from tests.support.waiting import until

CALLS = [("weather", {"city": "北京", "note": "quality=19"}), ("time", {"zone": "UTC"})]
WINNERS = {
    "text": Answer("Ça va 🙂 你好 quality=19", "Let me think.", cached_tokens=60, split_bytes=True),
    "two tool calls": Answer("", "I need both.", CALLS),
    "cut by its limit": Answer("It went on and quality=19", finish="length", output_tokens=1000),
}


def tools(sdk):
    return offer(sdk, weather={}, time={})


def among_losers(provider, winner):
    provider.candidates = [Answer("No. quality=3"), winner, Answer("Hm. quality=6")]


def directly(sdk, provider, streamed, winner):
    """The winning call again, under the number that its ids are made from."""
    number = next(call.number for call in provider.calls if call.script is winner)
    until(lambda: not provider.open_calls)

    def again(call):
        call.number = number
        return winner

    provider.candidates = again
    return sdk.ask(provider.url.removesuffix("/v1"), streamed)


@every_sdk
@both_ways
@pytest.mark.parametrize("winner", WINNERS.values(), ids=WINNERS)
def test_the_client_gets_the_winner_as_the_provider_gave_it(lav, provider, sdk, streamed, winner):
    among_losers(provider, winner)
    got = sdk.ask(lav.url, streamed, **tools(sdk))
    assert lav.run(got.run)["outcome"] == "selected"
    assert got.text == winner.text
    assert got.whole == directly(sdk, provider, streamed, winner).whole


@every_sdk
@both_ways
def test_passing_through_changes_nothing(lav, provider, sdk, streamed):
    lav.set(enabled=False)
    provider.candidates = [winner := WINNERS["two tool calls"]]
    got = sdk.ask(lav.url, streamed)
    assert len(provider.calls) == 1
    assert got.whole == directly(sdk, provider, streamed, winner).whole
    run = until(lambda: (run := lav.run(got.run))["outcome"] != "running" and run)
    assert (run["outcome"], run["answer_usage"]["output"]) == ("passthrough", 20)


@every_sdk
@both_ways
@pytest.mark.parametrize("enabled", [True, False])
def test_cache_reads_and_writes_have_their_own_prices(lav, provider, sdk, streamed, enabled):
    prices = {"input": 4, "output": 20, "cached": 1, "cache_write": 5}
    lav.set(enabled=enabled, prices={"gen": prices})
    provider.candidates = [Answer("Same", cached_tokens=60, cache_write_tokens=30)]
    got = sdk.ask(lav.url, streamed)
    run = until(lambda: (run := lav.run(got.run))["outcome"] != "running" and run)
    one_call = 10 * 4 + 20 * 20 + 60 * 1 + 30 * 5
    assert run["cost"] == pytest.approx(len(provider.calls) * one_call / 1e6)
    assert "Cache writes" in lav.http.get(f"/runs/{got.run}/").text


@every_sdk
def test_the_next_turn_replays_the_winners_reasoning_to_every_candidate(lav, provider, sdk):
    among_losers(provider, winner := WINNERS["two tool calls"])
    follow_up = sdk.next_turn(sdk.ask(lav.url, False, **tools(sdk)).whole)
    number = next(call.number for call in provider.calls if call.script is winner)
    provider.reset()

    assert sdk.ask(lav.url, True, **follow_up).text == BEST_ANSWER
    assert len(provider.candidate_calls) == 3
    for call in provider.candidate_calls:
        assert {name: call.body[name] for name in follow_up} == follow_up
        assert b"I need both." in call.raw
        assert sdk is CHAT or f"signature-{number}".encode() in call.raw
    verdict = provider.verdict_calls[-1].prompt
    assert all(seen in verdict for seen in ("Which is best?", "weather", "北京", "Sunny"))
    assert "I need both." not in verdict


@every_sdk
def test_unknown_fields_and_beta_headers_reach_every_candidate(lav, provider, sdk):
    novel = {"cache_control": {"type": "ephemeral"}, "novel": [1.5, None, {"a": "é"}]}
    sdk.post(lav, {"anthropic-beta": "one,two"}, **novel).raise_for_status()
    assert len(provider.candidate_calls) == 3
    for call in provider.candidate_calls:
        assert call.protocol == sdk.name
        assert call.body.items() >= novel.items()
        assert call.headers["anthropic-beta"] == "one,two"
    assert not any("novel" in call.body for call in provider.verdict_calls)


@every_sdk
def test_equal_calls_with_other_ids_and_key_order_are_one_candidate(lav, provider, sdk):
    spellings = ['{"a": 1, "b": 2}', '{"b":2,"a":1}']
    provider.candidates = [Answer(tool_calls=[("time", arguments)]) for arguments in spellings]
    assert lav.run(sdk.post(lav, **tools(sdk)))["outcome"] == "selected"
    assert provider.verdict_calls == []


@pytest.mark.parametrize("sdk", [MESSAGES, RESPONSES], ids=lambda sdk: sdk.name)
def test_a_route_that_speaks_one_protocol_is_judged_in_it(lav, provider, sdk):
    provider.protocols = [sdk.name]
    assert sdk.ask(lav.url, True).text == BEST_ANSWER
    assert sdk.name in {call.protocol for call in provider.verdict_calls}


@every_sdk
def test_a_route_that_lacks_the_clients_protocol_says_so(lav, provider, sdk):
    provider.protocols = []
    response = sdk.post(lav)
    assert response.is_error
    assert "does not serve" in response.json()["error"]["message"]


def test_token_counts_are_relayed(lav, provider):
    with MESSAGES.client(lav.url) as client:
        count = client.messages.count_tokens(model="gen", **MESSAGES.question("Hello"))
    assert (count.input_tokens, len(provider.calls)) == (42, 1)


@pytest.mark.parametrize(
    ("sdk", "fields", "reason"),
    [
        (CHAT, {"n": 2}, "several_choices"),
        (MESSAGES, {"tools": [{"type": "code_execution_20250825"}]}, "provider_tools"),
        (RESPONSES, {"tools": [{"type": "code_interpreter"}]}, "provider_tools"),
        (RESPONSES, {"conversation": "c"}, "provider_state"),
        (RESPONSES, {"background": True}, "background"),
    ],
)
def test_a_request_that_must_go_once_does(lav, provider, sdk, fields, reason):
    response = sdk.post(lav, **fields)
    assert [call.body for call in provider.calls] == [sdk.body(**fields)]
    assert lav.run(response)["reason"] == reason


def test_a_request_with_signatures_is_not_sent_to_other_models(lav, provider):
    among_losers(provider, WINNERS["two tool calls"])
    follow_up = MESSAGES.next_turn(MESSAGES.ask(lav.url, False, **tools(MESSAGES)).whole)
    lav.set(candidateModels=["one", "two"])
    provider.reset()
    MESSAGES.post(lav, **follow_up).raise_for_status()
    assert [call.body["model"] for call in provider.candidate_calls] == ["gen"] * 3


def test_keep_alives_through_a_long_silence_leave_the_answer_whole(lav, provider):
    hold = threading.Event()
    provider.candidates = lambda call: Answer("Slow but sure.", hold=hold)
    cases = [(CHAT, {}), (MESSAGES, {}), (RESPONSES, {"store": False}), (RESPONSES, {})]

    def first_signs_of_life(sdk, fields):
        with lav.http.stream("POST", sdk.path, json=sdk.body(stream=True, **fields)) as response:
            lines = (line for line in response.iter_lines() if line.startswith(("event", ": k")))
            return [next(lines), next(lines)]

    with ThreadPoolExecutor(2 * len(cases)) as pool:
        answers = [pool.submit(sdk.ask, lav.url, True, **fields) for sdk, fields in cases]
        try:
            signs = list(pool.map(first_signs_of_life, *zip(*cases, strict=True)))
        finally:
            hold.set()
    assert signs == [
        [": keep-alive"] * 2,
        ["event: ping"] * 2,
        ["event: response.created", "event: response.in_progress"],
        [": keep-alive"] * 2,
    ]
    assert [answer.result().text for answer in answers] == ["Slow but sure."] * 4
    unstored, stored = (answer.result().whole["id"] for answer in answers[2:])
    assert unstored.startswith("resp_lav")
    assert stored in [f"resp_{call.number}" for call in provider.calls]


def test_a_chat_client_gets_a_usage_chunk_only_if_it_asked(lav):
    lines = CHAT.post(lav, stream=True).text.splitlines()
    chunks = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
    assert chunks
    assert all(chunk["choices"] for chunk in chunks)
