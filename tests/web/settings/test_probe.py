import pytest

from tests.support.provider import Answer, Hang, Refusal, ScriptedProvider
from verifier.core.routes.route import Route
from verifier.web.settings import probe as probing

KEY = "sk-dummy-probe-key"


@pytest.fixture
def probe(runtime, provider):
    async def probe(**fields):
        route = Route(**{"name": "draft", "url": provider.url, "model": "model", **fields})
        report = await probing.probe(runtime.llm, route, "low")
        return {finding.topic: f"{finding.level}: {finding.text}" for finding in report.findings}

    return probe


async def test_a_capable_provider_passes_every_check(probe, provider):
    provider.key = KEY
    provider.candidates = [Answer("ready", logprobs=[("ready", {"ready": -0.1})])]
    found = await probe(key=KEY)
    assert list(found) == ["Connection", "API key", "Models", "Answer", "Logprobs"]
    assert all(text.startswith("good") for text in found.values())


async def test_refused_logprobs_are_only_a_warning(probe, provider):
    refusal = Refusal(400, "logprobs is not supported with this model.")
    provider.candidates = lambda call: refusal if call.wants_logprobs else "ready"
    found = await probe()
    assert found["Answer"].startswith("good")
    assert found["Logprobs"].startswith("warn")


async def test_a_server_that_has_stopped_cannot_be_reached(probe):
    with ScriptedProvider() as stopped:
        url = stopped.url
    found = await probe(url=url)
    assert list(found) == ["Connection"]
    assert "could not be reached" in found["Connection"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"key": "wrong"}, "bad: The route “draft” refused the key."),
        ({"key": "wrong", "model": ""}, "bad: The route “draft” refused the key."),
        ({}, "warn: The provider wants a key."),
        ({"key_variable": "UNSET_DUMMY"}, "UNSET_DUMMY is not set"),
    ],
)
async def test_a_refused_key_is_explained(probe, provider, fields, said):
    provider.key = KEY
    assert said in (await probe(**fields))["API key"]


async def test_a_key_that_the_provider_repeats_is_masked(probe, provider):
    provider.candidates = [Refusal(401, f"Bad key: {KEY}")]
    assert "Bad key: [key]" in (await probe(key=KEY))["API key"]


async def test_among_several_models_none_is_asked(probe, provider):
    found = await probe(model="")
    assert "Choose a default model" in found["Answer"]
    assert "API key" not in found  # a model list can be public
    assert provider.candidate_calls == []


async def test_an_only_model_is_asked(probe, provider):
    provider.models = ["only"]
    assert (await probe(model=""))["Answer"].startswith("good: only answered")


async def test_a_wrong_path_points_at_the_url(probe, provider):
    found = await probe(url=provider.url.removesuffix("/v1") + "/api")
    assert "check the URL" in found["Models"]
    assert found["Answer"].startswith("bad")


async def test_a_silent_model_is_given_up_on(probe, provider, monkeypatch):
    monkeypatch.setattr(probing, "ANSWER_SECONDS", 0.1)
    provider.candidates = [Hang()]
    assert "No answer came" in (await probe())["Answer"]


async def test_logprobs_that_need_reasoning_off_are_pointed_out(probe, provider):
    refusal = Refusal(400, "logprobs are not supported with reasoning models.")
    ready = Answer("ready", logprobs=[("ready", {"ready": -0.1})])
    provider.candidates = lambda call: (
        refusal if call.wants_logprobs and call.body["reasoning_effort"] != "none" else ready
    )
    assert "verifierEffort" in (await probe())["Logprobs"]


async def test_geminis_habits_are_not_taken_for_mistakes(probe, provider):
    provider.models = ["models/model"]
    assert (await probe(key=KEY))["Models"].startswith("good")
    provider.candidates = [Refusal(400, [{"error": {"message": "Please pass a valid API key"}}])]
    assert "refused the key" in (await probe(key=KEY))["API key"]
