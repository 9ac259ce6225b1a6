"""What one request's error teaches must not spoil everyone else's verdicts."""

import pytest

from tests.support.provider import Refusal
from verifier.core.errors import UpstreamError
from verifier.core.routes.route import Route, Target
from verifier.core.wire.question import Part, Question


@pytest.fixture
def ask(runtime, provider):
    async def ask(*parts, effort="low"):
        question = Question(parts=(Part("Hi"), *parts), max_tokens=8192, effort=effort)
        target = Target(Route(name="test", url=provider.url), "judge")
        await runtime.llm.ask(target, lambda refused: question)
        return provider.calls[-1]

    return ask


def refusing(word, refusal):
    return lambda call: refusal if word in call.raw else "Fine"


async def test_one_bad_image_does_not_blind_the_verifier(ask, provider):
    provider.candidates = refusing(b"BAD", Refusal(400, "You uploaded an unsupported image."))
    assert b"image_url" not in (await ask(Part(image="data:image/png;base64,BAD"))).raw
    assert b"GOOD" in (await ask(Part(image="data:image/png;base64,GOOD"))).raw


async def test_one_long_prompt_does_not_lower_the_token_cap(ask, provider):
    full = Refusal(400, "The maximum context length is 32768. You requested 8192 output tokens.")
    provider.candidates = lambda c: full if b"Long" in c.raw and b"8192" in c.raw else "Fine"
    assert (await ask(Part("Long"))).body["max_tokens"] == 4096
    assert (await ask()).body["max_tokens"] == 8192


async def test_a_refused_effort_says_nothing_about_another(ask, provider):
    refusal = Refusal(400, "Unsupported value: 'reasoning_effort' does not support 'none'.")
    provider.candidates = refusing(b'"none"', refusal)
    assert "reasoning_effort" not in (await ask(effort="none")).body
    assert (await ask()).body["reasoning_effort"] == "low"


async def test_a_server_error_teaches_nothing(ask, provider):
    provider.candidates = [Refusal(500, "The reasoning parser crashed."), "Fine", "Fine"]
    await ask()
    assert (await ask()).body["reasoning_effort"] == "low"


async def test_a_guess_that_did_not_help_is_forgotten(ask, provider):
    provider.candidates = refusing(b"Odd", Refusal(400, "Flagged: asks for hidden reasoning."))
    with pytest.raises(UpstreamError):
        await ask(Part("Odd"))
    assert (await ask()).body["reasoning_effort"] == "low"


async def test_a_passing_404_does_not_change_the_protocol(ask, provider):
    provider.protocols, provider.candidates = ["messages"], [Refusal(400)]
    with pytest.raises(UpstreamError):
        await ask()
    provider.reset()
    assert (await ask()).protocol == "chat"
