import pytest
from asgiref.sync import sync_to_async

from tests.storage.history.records import finished, store
from tests.support.provider import Refusal
from verifier.core.routes.route import Route

CARD = "/settings/cards/verifier/"
KEY = "sk-dummy-second-key"


@pytest.fixture
def add_route(runtime, provider):
    async def add(**fields):
        route = Route(name="second", url=provider.url, **fields)
        await sync_to_async(runtime.config.save_route)(route, new=True)

    return add


@pytest.mark.parametrize(
    ("level", "saved"),
    [
        ("off", {"enabled": False, "numCandidates": 7}),
        ("shadow", {"sampling": "shadow"}),
        ("light", {"sampling": "edits", "numCandidates": 2}),
        ("balanced", {}),
        ("thorough", {"sampling": "always", "numCandidates": 5}),
    ],
)
async def test_a_level_stages_only_what_differs_from_the_defaults(
    runtime, async_client, level, saved
):
    await sync_to_async(runtime.config.save_settings)({"numCandidates": 7})
    form = (await async_client.post(CARD, {"do": f"choose:{level}"})).context["form"]
    assert {draft.key: draft.value for draft in form.drafts if draft.overridden} == saved
    assert form.extras["level"].name == level
    assert runtime.config.current.saved == {"numCandidates": 7}


@pytest.mark.parametrize(
    ("route", "draft", "said"),
    [
        ({"key": KEY}, {"verifierProvider": "second"}, "has no default model"),
        ({}, {"verifierProvider": "second", "verifierModel": "m@upstream"}, "another route"),
        ({"model": "model"}, {"verifierProvider": "second"}, "wants a key"),
        ({}, {"verifierModel": "model@second"}, "wants a key"),
    ],
)
async def test_a_verifier_that_cannot_work_is_refused(
    runtime, async_client, add_route, provider, route, draft, said
):
    provider.key = KEY
    await add_route(**route)
    response = await async_client.post(CARD, draft)
    assert (response.status_code, runtime.config.current.saved) == (422, {})
    assert said in response.text
    assert "verifier calls" not in response.text
    assert "Save anyway" not in response.text


@pytest.mark.parametrize(
    ("route", "draft", "said"),
    [
        ({"model": "model"}, {"verifierProvider": "second"}, "has no key"),
        ({"key": KEY}, {"verifierModel": "model@secnod"}, "No route is named “secnod”"),
        ({"key": KEY}, {"candidateModels": "model, big@2026"}, "No route is named “2026”"),
        ({"key": KEY}, {"verifierModel": "modle@second"}, "does not list the model “modle”"),
    ],
)
async def test_a_doubtful_verifier_is_asked_about(
    runtime, async_client, add_route, route, draft, said
):
    await add_route(**route)
    assert said in (await async_client.post(CARD, draft)).text
    assert runtime.config.current.saved == {}
    await async_client.post(CARD, draft | {"do": "save:anyway"})
    assert runtime.config.current.saved.keys() == draft.keys()


@pytest.mark.parametrize("listed", [["model"], []])
async def test_a_model_left_over_from_another_provider_is_asked_about(
    runtime, async_client, add_route, provider, listed
):
    provider.models = listed
    await add_route(key=KEY, model="model")
    await sync_to_async(runtime.config.save_settings)({"verifierModel": "left-over"})
    response = await async_client.post(CARD, {"verifierProvider": "second"})
    assert "“left-over”" in response.context["form"].doubts[0]


@pytest.mark.parametrize("model", ["model@second", "other-model", "local"])
async def test_a_sound_verifier_is_saved_at_once(runtime, async_client, add_route, model):
    await add_route(key=KEY)
    assert (await async_client.post(CARD, {"verifierModel": model})).status_code == 200
    assert runtime.config.current.saved == {"verifierModel": model}


async def test_a_broken_verifier_from_the_api_shows_but_holds_up_no_save(
    runtime, async_client, add_route
):
    await add_route()
    await sync_to_async(runtime.config.save_settings)({"verifierProvider": "second"})
    assert "has no default model" in (await async_client.get("/settings/troubles/")).text
    response = await async_client.post(CARD, {"seed": "1"})
    assert "Requests are not judged" in response.text
    assert runtime.config.current.saved["seed"] == 1


async def test_the_test_makes_one_verdict_with_the_draft(runtime, async_client, provider):
    provider.verifier = "<score_A>2</score_A><score_B>20</score_B>"
    response = await async_client.post(CARD, {"do": "test", "verifierModel": "other-model"})
    (call,) = provider.calls
    assert call.body["model"] == "other-model"
    assert "gave a right answer 1.00 and a wrong one 0.05" in response.text
    assert runtime.config.current.saved == {}


@pytest.mark.parametrize(
    ("script", "said"),
    [(Refusal(401, "No <key>"), "No &lt;key&gt;"), ("I like both.", "choose another verifier")],
)
async def test_a_failed_test_gives_its_cause(runtime, async_client, provider, script, said):
    provider.verifier = script
    assert said in (await async_client.post(CARD, {"do": "test"})).text


async def test_a_dollar_budget_warns_of_a_model_without_a_price(runtime, async_client):
    await sync_to_async(store)(finished(model="gpt-4o-mini"))
    draft = {"do": "check", "dailyDollarBudget": "2.5"}
    response = await async_client.post("/settings/cards/cost/", draft)
    assert "No price is known for: gen." in response.text
    assert "count nothing" in response.text
    assert "$0.15" in response.text
    response = await async_client.post("/settings/cards/cost/", draft | {"prices": "gen 1 2"})
    assert "No price is known" not in response.text
