"""Any client on any provider, through the real server and the real SDKs."""

import json
import threading
from itertools import permutations

import pytest

from tests.gateway.sdks import API_ERRORS, CHAT, MESSAGES, RESPONSES, SDKS, both_ways
from tests.gateway.test_routing import add_route
from tests.support.provider import (
    BEST_ANSWER,
    Answer,
    BreakOff,
    ErrorFrame,
    Raw,
    Refusal,
    ScriptedProvider,
)
from tests.support.provider.playing import frame
from verifier.core.llm import translating
from verifier.core.llm.upstream import Call
from verifier.core.routes.route import Route, Target
from verifier.core.wire.protocols import PROTOCOLS

every_direction = pytest.mark.parametrize(
    ("sdk", "served"), list(permutations(SDKS, 2)), ids=lambda sdk: sdk.name
)
CALLS = [("weather", {"town": "Oslo"}), ("weather", {"town": "Lima"})]
TOOLS = {
    "chat": [{"type": "function", "function": {"name": "weather", "strict": True}}],
    "messages": [{"name": "weather", "input_schema": {"type": "object"}}],
    "responses": [{"type": "function", "name": "weather"}],
}


@pytest.fixture
def direct(lav):
    """LAV with requests passing through."""
    lav.set(enabled=False)
    return lav


@every_direction
@both_ways
def test_a_tournament_is_translated(lav, provider, sdk, served, streamed):
    provider.protocols = [served.name]
    got = sdk.ask(lav.url, streamed, extra_body={"top_k": 5})
    run = lav.run(got.run)
    assert (got.text, run["outcome"], run["protocol"]) == (BEST_ANSWER, "selected", sdk.name)
    assert (run["translated_to"], run["dropped"]) == (served.name, ["top_k"])


@every_direction
@both_ways
def test_a_pass_through_is_translated_and_the_protocol_remembered(
    direct, provider, sdk, served, streamed
):
    provider.protocols, provider.candidates = [served.name], [Answer("Hello", cached_tokens=60)]
    sdk.ask(direct.url, streamed)
    provider.calls.clear()
    got = sdk.ask(direct.url, streamed)
    assert (got.text, [call.protocol for call in provider.calls]) == ("Hello", [served.name])
    assert ("60" in str(got.whole["usage"]), provider.calls[0].streamed) == (True, streamed)
    assert direct.run(got.run)["translated_to"] == served.name


@every_direction
def test_a_pass_through_streams_as_it_arrives(direct, provider, sdk, served):
    hold = threading.Event()
    provider.protocols, provider.candidates = [served.name], [Answer("First second", hold=hold)]
    with direct.http.stream("POST", sdk.path, json=sdk.body(stream=True)) as response:
        lines = response.iter_lines()
        assert any("First" in line for line in lines)
        hold.set()
        assert any("second" in line for line in lines)


@every_direction
@both_ways
def test_reasoning_and_calls_go_back_to_their_provider(direct, provider, sdk, served, streamed):
    provider.protocols, provider.candidates = [served.name], [Answer("", "Ask twice.", CALLS)]
    tools = TOOLS[sdk.name]
    first = sdk.ask(direct.url, streamed, tools=tools)
    number = provider.calls[-1].number
    assert "Ask twice." in str(first.whole)
    sdk.post(direct, tools=tools, **sdk.next_turn(first.whole)).raise_for_status()
    sent = provider.calls[-1].raw.decode()
    assert sent.count("Ask twice.") == 1
    assert (sent.count(f"_{number}_0"), sent.count(f"_{number}_1")) == (2, 2)
    assert (f"signature-{number}" in sent) == (served is not CHAT)
    assert "lav-seal" not in sent


def test_a_client_that_replays_only_calls_still_returns_the_signature(direct, provider):
    provider.protocols, provider.candidates = ["messages"], [Answer("", "Ask twice.", CALLS)]
    whole = CHAT.ask(direct.url, False).whole
    del whole["choices"][0]["message"]["reasoning_details"]
    CHAT.post(direct, **CHAT.next_turn(whole))
    assert provider.calls[-1].body["messages"][1]["content"][0]["signature"]


@pytest.mark.parametrize("sdk", [MESSAGES, RESPONSES], ids=lambda sdk: sdk.name)
def test_geminis_signature_returns_only_to_its_model(direct, provider, sdk):
    extra = {"google": {"thought_signature": "abc"}}
    call = {"id": "c", "function": {"name": "weather", "arguments": "{}"}, "extra_content": extra}
    choice = {"delta": {"tool_calls": [call]}, "finish_reason": "stop"}
    provider.protocols, provider.candidates = ["chat"], [Raw([frame(None, {"choices": [choice]})])]
    turn = sdk.next_turn(sdk.ask(direct.url, True).whole)
    sdk.post(direct, **turn)
    assert provider.calls[-1].body["messages"][1]["tool_calls"][0]["extra_content"] == extra
    sdk.post(direct, model="another", **turn)
    assert b"abc" not in provider.calls[-1].raw


@every_direction
def test_a_seal_never_reaches_a_provider_of_the_clients_own_protocol(direct, provider, sdk, served):
    provider.protocols, provider.candidates = [served.name], [Answer("", "Hm.", CALLS)]
    turn = sdk.next_turn(sdk.ask(direct.url, False).whole)
    assert "lav-seal" in str(turn)
    provider.protocols = [sdk.name]
    sdk.post(direct, model="native", **turn).raise_for_status()
    assert b"Oslo" in provider.calls[-1].raw
    assert b"lav-seal" not in provider.calls[-1].raw


@both_ways
def test_codexs_custom_and_namespaced_tools_keep_their_kind(direct, provider, streamed):
    long_name = "n" * 70
    tools = [
        {"type": "custom", "name": "apply_patch"},
        {"type": "namespace", "name": "mcp", "tools": [{"type": "function", "name": long_name}]},
        {"type": "tool_search", "execution": "client"},
    ]
    arguments = [{"input": '*** "Patch"\n'}, {}, {"query": "x"}]

    def model(call):
        names = [tool["function"]["name"] for tool in call.body["tools"]]
        assert max(map(len, names)) <= 64
        return Answer(tool_calls=list(zip(names, arguments, strict=True)))

    provider.protocols, provider.candidates = ["chat"], model
    patch, mcp, search = output = RESPONSES.ask(direct.url, streamed, tools=tools).whole["output"]
    assert (patch["type"], patch["input"]) == ("custom_tool_call", '*** "Patch"\n')
    assert (mcp["namespace"], mcp["name"]) == ("mcp", long_name)
    assert (search["type"], search["arguments"]) == ("tool_search_call", {"query": "x"})
    RESPONSES.post(direct, tools=tools, input=output)
    replayed = [call["function"] for call in provider.calls[-1].body["messages"][0]["tool_calls"]]
    assert [(c["name"], json.loads(c["arguments"])) for c in replayed] == model(
        provider.calls[-1]
    ).tool_calls


@every_direction
@pytest.mark.parametrize("enabled", [True, False])
def test_an_error_has_the_clients_shape_and_its_retry_after(lav, provider, sdk, served, enabled):
    lav.set(enabled=enabled)
    provider.protocols = [served.name]
    provider.candidates = [Refusal(429, "Slow down.", {"Retry-After": "7"})]
    response = sdk.post(lav)
    assert (response.status_code, response.headers["retry-after"]) == (429, "7")
    error = response.json()["error"]
    assert (error["type"], error["message"]) == ("rate_limit_error", "Slow down.")
    assert (response.json().get("type") == "error") == (sdk is MESSAGES)


def test_a_full_context_makes_agents_compact(direct, provider):
    provider.protocols = ["chat"]
    provider.candidates = [Refusal(400, "The request exceeds the available context size.")]
    assert "prompt is too long" in MESSAGES.post(direct).json()["error"]["message"]
    assert RESPONSES.post(direct).json()["error"]["code"] == "context_length_exceeded"


@every_direction
@pytest.mark.parametrize("script", [BreakOff(), BreakOff(cleanly=True), ErrorFrame("Half")])
def test_a_broken_stream_is_not_taken_for_an_answer(direct, provider, sdk, served, script):
    provider.protocols, provider.candidates = [served.name], [script]
    with pytest.raises(API_ERRORS):
        sdk.ask(direct.url, True)


def test_a_wrong_model_name_is_not_taken_for_a_missing_protocol(direct, provider):
    provider.candidates = [Refusal(404, "model: gne")]
    assert MESSAGES.post(direct, model="gne").json()["error"]["message"] == "model: gne"
    assert [call.protocol for call in provider.calls] == ["messages"]
    provider.candidates = [Refusal(404, b"404 page not found")]  # as some say of a model too
    assert MESSAGES.post(direct).status_code == 404
    provider.reset()
    assert (MESSAGES.post(direct).status_code, provider.calls[0].protocol) == (200, "messages")


def test_the_way_of_asking_adapts_to_a_strict_provider(direct, provider):
    def strict(call):
        body = call.body
        if "reasoning_effort" in body:
            return Refusal(400, "Unrecognized request argument supplied: reasoning_effort")
        if body["max_tokens"] > 8192:
            return Refusal(400, "Invalid max_tokens value, the valid range is [1, 8192]")
        if body["messages"][-1]["role"] == "system":
            return Refusal(400, "System message must be at the beginning.")
        if b"reasoning_content" in call.raw:
            return Refusal(400, "messages.1: property 'reasoning_content' is unsupported")
        return "Fine"

    provider.protocols, provider.candidates = ["chat"], strict
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "real"}
    turns = [("user", "Hi"), ("assistant", [thought]), ("system", "Hurry.")]
    messages = [{"role": role, "content": content} for role, content in turns]
    for _ in range(2):
        provider.calls.clear()
        response = MESSAGES.post(
            direct, messages=messages, max_tokens=32_000, output_config={"effort": "high"}
        )
    (call,) = provider.calls
    assert "Hurry." in call.prompt
    assert direct.run(response)["dropped"] == ["effort", "reasoning", "signature"]


def test_a_route_states_its_protocols_and_maps_names(lav, provider):
    names = {"claude-*": "big", "claude-*haiku*": "small"}
    add_route(lav, name="own", url=provider.url, serves=("chat",), model_map=names)
    lav.set(enabled=False)
    for model in ("claude-opus-5", "claude-haiku-5", "theirs"):
        MESSAGES.ask(f"{lav.url}/r/own", True, model=model)
    assert [call.body["model"] for call in provider.calls] == ["big", "small", "theirs"]
    headers = provider.calls[0].headers
    assert headers["authorization"] == "Bearer sk-dummy-client-key"
    assert not {"x-api-key", "anthropic-version"} & headers.keys()


def test_candidates_come_from_providers_of_different_protocols(lav, provider):
    with ScriptedProvider(protocols=["chat"]) as other:
        add_route(lav, name="other", url=other.url)
        lav.set(candidateModels=["gen", "theirs@other"], numCandidates=2)
        provider.candidates, other.candidates = ["quality=3"], [Answer(BEST_ANSWER, "Hm.")]
        first = MESSAGES.ask(lav.url, True)
        turns = [("user", "Hi"), ("assistant", first.whole["content"]), ("user", "And?")]
        second = MESSAGES.ask(lav.url, True, messages=[{"role": r, "content": c} for r, c in turns])
    assert first.text == second.text == BEST_ANSWER
    assert not any(b"lav-seal" in call.raw for call in provider.calls + other.calls)


def test_tokens_are_estimated_where_the_provider_cannot_count(lav, provider):
    provider.protocols = ["chat"]
    with MESSAGES.client(lav.url) as client:
        count = client.messages.count_tokens(model="gen", **MESSAGES.question("word " * 800))
    assert 800 <= count.input_tokens <= 1200
    with RESPONSES.client(lav.url) as client:
        assert (
            client.responses.input_tokens.count(model="gen", input="word " * 800).input_tokens
            == count.input_tokens
        )


@every_direction
def test_half_an_emoji_in_a_long_request_is_translated(lav, provider, sdk, served):
    provider.protocols = [served.name]
    body = json.dumps(sdk.body(**sdk.question("word " * 60_000 + "\ud83d")))
    lav.http.post(sdk.path, content=body).raise_for_status()
    lav.set(enabled=False)
    lav.http.post(sdk.path, content=body).raise_for_status()
    assert provider.calls[-1].prompt == "word " * 60_000 + "\ufffd"


def test_one_history_without_its_thinking_does_not_turn_thinking_off_for_others(direct, provider):
    refusal = Refusal(400, "messages.1: Expected `thinking` or `redacted_thinking`, found `text`.")
    provider.protocols = ["messages"]
    provider.candidates = lambda c: refusal if "thinking" in c.body and b"Odd" in c.raw else "Fine"
    for prompt in ("Odd", "Plain"):
        direct.chat(prompt, reasoning_effort="high").raise_for_status()
    assert provider.calls[-1].body["thinking"] == {"type": "adaptive"}


@pytest.mark.parametrize(("sdk", "sign"), [(MESSAGES, b"ping"), (RESPONSES, b"in_progress")])
async def test_a_providers_keep_alives_reach_the_client(runtime, provider, monkeypatch, sdk, sign):
    monkeypatch.setattr(translating, "KEEP_ALIVE_SECONDS", -1)
    provider.candidates = [Raw([b": keep-alive\n\n"])]
    target = Target(Route(name="test", url=provider.url, serves=("chat",)), "gen")
    body = json.dumps(sdk.body(stream=True)).encode()
    async with runtime.llm.open(
        Call(target=target, protocol=PROTOCOLS[sdk.name], body=body)
    ) as response:
        assert sign in await anext(aiter(response.stream))
