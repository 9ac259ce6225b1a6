"""Habits of real providers, each played as its documentation or its users describe it."""

import asyncio
import socket
from dataclasses import replace

import httpx
import pytest

from tests.support.provider import Answer, BreakOff, Refusal
from verifier.core.errors import UpstreamError
from verifier.core.llm import questions
from verifier.core.llm.failures import refusal_of
from verifier.core.routes.route import Account, Route, Target
from verifier.core.wire.privacy import privacy_fields
from verifier.core.wire.protocols import PROTOCOLS
from verifier.core.wire.question import Feature, Part, Question

SURE = Answer("Yes", logprobs=[("Yes", {"Yes": -0.1})])
PRIVATE = {"store": False, "provider": {"zdr": True, "data_collection": "deny"}}


def question(refused):
    parts = (Part("Shared", cache=True), Part("Own"))
    return Question(parts=parts, max_tokens=8192, logprobs=Feature.LOGPROBS not in refused)


@pytest.fixture
def ask(runtime, provider, monkeypatch):
    monkeypatch.setattr(questions, "FIRST_RETRY_SECONDS", 0.01)

    async def ask(model="judge", route=None, on_first_token=None, **fields):
        route = Route(**{"name": "test", "url": provider.url} | (route or {}))
        target = Target(route, model, **fields)
        return await runtime.llm.ask(target, question, on_first_token=on_first_token)

    return ask


async def test_a_model_that_only_responses_serves_moves_no_other_model(ask, provider):
    refusal = Refusal(404, "This model is only supported in v1/responses and not in v1/chat.")
    provider.protocols = ["chat", "responses"]
    provider.candidates = lambda call: (
        refusal if (call.body["model"], call.protocol) == ("pro", "chat") else SURE
    )
    await ask("pro")
    provider.calls.clear()
    for model in ("pro", "plain"):
        await ask(model)
    assert [call.protocol for call in provider.calls] == ["responses", "chat"]


async def test_fewer_logprobs_are_better_than_none(ask, provider):
    refusal = Refusal(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
    provider.candidates = lambda call: refusal if call.body["top_logprobs"] > 5 else SURE
    for _ in range(2):
        assert (await ask()).tokens
    assert [call.body["top_logprobs"] for call in provider.calls] == [20, 5, 5]


@pytest.mark.parametrize("protocol", ["chat", "responses"])
@pytest.mark.parametrize(
    ("model", "mark"),
    [
        ("gpt-5.6-luna", b"prompt_cache_breakpoint"),
        ("anthropic/claude-haiku", b"cache_control"),
        ("gpt-5.5", None),
    ],
)
async def test_a_shared_prefix_is_marked_where_that_is_needed(ask, provider, protocol, model, mark):
    await ask(model, {"protocol": protocol})
    shared, own = provider.calls[0].raw.split(b"Own")
    assert mark in shared if mark else b"cache" not in shared + own
    assert (b'"prompt_cache_options":{"mode":"explicit"}' in own) == ("5.6" in model)


async def test_a_deployment_that_bills_cache_writes_gets_breakpoints(ask, provider):
    provider.candidates = [Answer("Yes", cache_write_tokens=90)]
    for _ in range(2):
        await ask("our-deployment")
    assert [b"breakpoint" in call.raw for call in provider.calls] == [False, True]


async def test_privacy_fields_outrank_a_routes_extra_fields(ask, provider):
    extras = {"store": True, "provider": {"sort": "price", "zdr": False}}
    await ask(route={"extra_body": extras}, privacy=privacy_fields(PRIVATE | {"seed": 1}))
    body = provider.calls[0].body
    assert (body["store"], body["provider"]) == (False, {"sort": "price"} | PRIVATE["provider"])
    assert "seed" not in body


async def test_a_provider_that_does_not_know_a_privacy_field_gets_the_rest(ask, provider):
    refusal = Refusal(400, "Unrecognized request argument supplied: provider")
    provider.candidates = lambda call: refusal if "provider" in call.body else "Fine"
    await ask(privacy=PRIVATE)
    assert provider.calls[-1].body["store"] is False


@pytest.mark.parametrize(
    "said",
    [
        "No endpoints found matching your data policy (Zero data retention).",
        "Provider returned error: unknown error from provider",
        "Unsupported parameter: 'store' must be true for this model.",
    ],
)
async def test_a_privacy_rule_that_cannot_be_met_is_never_dropped(ask, provider, said):
    provider.candidates = [Refusal(400, said)]
    with pytest.raises(UpstreamError):
        await ask(privacy=PRIVATE)
    assert all(call.body.items() >= PRIVATE.items() for call in provider.calls)


async def test_a_cap_that_counts_against_the_rate_limit_is_lowered(ask, provider):
    refusal = Refusal(413, "Request too large on tokens per minute (TPM): Limit 8000.")
    provider.candidates = lambda call: refusal if call.body["max_tokens"] > 7000 else "Fine"
    for _ in range(2):
        await ask()
    assert [call.body["max_tokens"] for call in provider.calls] == [8192, 4096, 4096]


async def test_an_oauth_token_keeps_only_its_own_flag_and_a_refusal_is_explained(ask, provider):
    headers = {"authorization": "Bearer dummy", "anthropic-beta": "claude-code-1,oauth-2025-04-20"}
    account = Account("dummy", "messages", tuple(headers.items()))
    await ask(account=account)
    assert provider.calls[0].headers["anthropic-beta"] == "oauth-2025-04-20"
    provider.candidates = [Refusal(400, "This credential is only authorized for Claude Code.")]
    with pytest.raises(UpstreamError, match="needs a route with an API key"):
        await ask(account=account)


async def test_a_delay_in_the_body_is_read():
    body = [{"error": {"code": 429, "details": [{"retryDelay": "34s"}]}}]
    assert (await refusal_of(httpx.Response(429, json=body))).retry_after == 34


@pytest.mark.parametrize("protocol", ["chat", "messages", "responses"])
async def test_a_question_can_report_its_first_token(ask, provider, protocol):
    started, hold = asyncio.Event(), asyncio.Event()
    provider.candidates = [replace(SURE, hold=hold)]
    asking = asyncio.create_task(ask(route={"protocol": protocol}, on_first_token=started.set))
    await started.wait()
    hold.set()
    reply = await asking
    assert (reply.text, reply.usage.input) == ("Yes", 100)
    assert bool(reply.tokens) == (protocol != "messages")


async def test_a_question_that_may_not_stream_is_asked_whole(ask, provider):
    refusal = Refusal(400, "Your organization must be verified to stream this model.")
    provider.candidates = lambda call: refusal if call.streamed else SURE
    assert (await ask(on_first_token=lambda: None)).tokens


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (Refusal(401), "upstream_key"),
        (Refusal(400, "API key not valid."), "upstream_key"),
        (Refusal(429), "upstream_rate_limit"),
        (Refusal(500), "upstream_error"),
        (BreakOff(), "upstream_broke_off"),
        ("https", "upstream_tls"),
        ("closed", "upstream_unreachable"),
    ],
)
async def test_each_failure_has_its_code_and_plain_words(ask, provider, script, code):
    provider.candidates = [script]
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = provider.url.replace("http", "https") if script == "https" else provider.url
        if script == "closed":
            url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        with pytest.raises(UpstreamError) as raised:
            await ask(route={"url": url, "key": "sk-dummy"})
    assert raised.value.failure.code == code
    assert not set(str(raised.value)) & set("<>[]")


@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)
async def test_long_texts_and_images_arrive_whole(runtime, provider, protocol):
    text, image = '杭州 "🙂"\n' * 50_000, "data:image/png;base64," + "AB" * 300_000
    long = Question(parts=(Part(text), Part(image=image)), max_tokens=16)
    route = Route(name="test", url=provider.url, protocol=protocol.name)
    await runtime.llm.ask(Target(route, "judge"), lambda refused: long)
    (turn,) = protocol.conversation(provider.calls[0].body).turns
    assert (turn.text, turn.images) == (text, (image,))
