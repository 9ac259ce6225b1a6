import asyncio
import socket
from dataclasses import replace

import httpx
import pytest

from tests.support.provider import Answer, Hang, Raw, Refusal
from verifier.core.errors import UpstreamError, UpstreamRefusal, UpstreamTimeout
from verifier.core.llm import questions, transports
from verifier.core.llm.failures import refusal_of
from verifier.core.llm.limits import Limiter, Priority
from verifier.core.routes.route import Route, Target
from verifier.core.wire.question import Feature, Part, Question


def question(refused):
    logprobs = Feature.LOGPROBS not in refused
    return Question(parts=(Part("Hi"),), max_tokens=8192, effort="low", logprobs=logprobs)


@pytest.fixture
def target(provider, monkeypatch):
    monkeypatch.setattr(questions, "FIRST_RETRY_SECONDS", 0.01)
    return Target(Route(name="test", url=provider.url, key="sk-dummy"), "judge")


@pytest.mark.parametrize(("status", "calls"), [(401, 1), (400, 1), (429, 3), (500, 3), (529, 3)])
async def test_only_passing_failures_are_retried(runtime, provider, target, status, calls):
    provider.candidates = [Refusal(status)]
    with pytest.raises(UpstreamRefusal, match=f"“test” .*answered {status}"):
        await runtime.llm.ask(target, question)
    assert len(provider.calls) == calls


async def test_a_long_retry_after_is_not_waited_for(runtime, provider, target):
    provider.candidates = [Refusal(429, headers={"Retry-After": "600"})]
    with pytest.raises(UpstreamRefusal):
        await runtime.llm.ask(target, question)
    assert len(provider.calls) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "3"}, 3),
        ({"retry-after": "3", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
async def test_retry_after_sets_the_least_wait(headers, seconds):
    refusal = await refusal_of(httpx.Response(429, headers=headers))
    assert refusal.retry_after == seconds
    assert questions.retry_delay(refusal, 0) > (seconds or 0)


async def test_refused_parameters_are_dropped_and_remembered(runtime, provider, target):
    complaints = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "logprobs": "Logprobs are not supported with this model.",
        "reasoning_effort": "Unrecognized request argument supplied: reasoning_effort",
    }
    provider.candidates = lambda call: next(
        (Refusal(400, complaints[name]) for name in complaints if name in call.body), "Fine"
    )
    for _ in range(2):
        assert (await runtime.llm.ask(target, question)).text == "Fine"
    assert len(provider.calls) == 5
    assert provider.calls[-1].body["max_completion_tokens"] == 8192


async def test_a_token_cap_above_the_models_is_lowered(runtime, provider, target):
    too_large = Refusal(400, "max_tokens is too large: 8192. This model supports at most 4096.")
    provider.candidates = lambda call: too_large if call.body["max_tokens"] > 4096 else "Fine"
    assert (await runtime.llm.ask(target, question)).text == "Fine"


async def test_ignored_logprobs_are_not_asked_for_again(runtime, provider, target):
    for _ in range(2):
        await runtime.llm.ask(target, question)
    assert ["logprobs" in call.body for call in provider.calls] == [True, False]


async def test_a_routes_extra_fields_add_and_remove(runtime, provider, target):
    extras = {"thinking": {"type": "disabled"}, "reasoning_effort": None}
    await runtime.llm.ask(replace(target, route=replace(target.route, extra_body=extras)), question)
    assert provider.calls[0].body["thinking"] == {"type": "disabled"}
    assert "reasoning_effort" not in provider.calls[0].body


async def test_a_question_times_out_once(runtime, provider, target, monkeypatch):
    monkeypatch.setattr(questions, "QUESTION_SECONDS", 0.3)
    provider.candidates = [Hang()]
    calls = []
    with pytest.raises(UpstreamTimeout):
        await runtime.llm.ask(target, question, lambda: calls.append(1))
    assert len(calls) == 1


async def test_an_endless_answer_is_refused(runtime, provider, target, monkeypatch):
    monkeypatch.setattr(transports, "MAX_ANSWER_BYTES", 2**20)
    provider.candidates = [Raw([b" " * 2**19] * 4, "application/json")]
    with pytest.raises(UpstreamError, match="larger than 1 MB"):
        await runtime.llm.ask(target, question)


async def test_an_unreachable_route_is_named(runtime, target):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        route = Route(name="down", url=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        with pytest.raises(UpstreamError, match="“down” could not be reached"):
            await runtime.llm.ask(Target(route, "judge"), question)


async def test_a_providers_cookie_is_not_sent_again(runtime, provider, target):
    provider.candidates = [Refusal(500, headers={"Set-Cookie": "user=first"}), "Fine"]
    await runtime.llm.ask(target, question)
    assert "cookie" not in provider.calls[1].headers


async def test_a_route_never_exceeds_its_concurrency(runtime, provider, target):
    open_at_once = []

    def script(call):
        open_at_once.append(len(provider.open_calls))
        return Answer("Fine", delay=0.05)

    provider.candidates = script
    limited = replace(target, route=replace(target.route, concurrency=2))
    await asyncio.gather(*(runtime.llm.ask(limited, question) for _ in range(6)))
    assert max(open_at_once) == 2


async def test_first_answers_go_first_and_a_cancelled_waiter_takes_no_place():
    limiter, served = Limiter(), []
    limiter.limit = 1
    await limiter.acquire(Priority.VERDICT)

    async def call(priority):
        await limiter.acquire(priority)
        served.append(priority)
        limiter.release()

    waiting = [asyncio.create_task(call(p)) for p in [*reversed(Priority), Priority.FIRST_ANSWER]]
    await asyncio.sleep(0)
    waiting.pop().cancel()
    limiter.release()
    await asyncio.gather(*waiting)
    assert served == sorted(Priority)
