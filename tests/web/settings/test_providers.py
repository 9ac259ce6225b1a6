import pytest

from verifier.core.embedded.model import EmbeddedModel
from verifier.core.embedded.status import ModelStatus
from verifier.core.errors import ModelNotReady
from verifier.core.failure import Failure
from verifier.core.routes.route import Route
from verifier.web.settings.presets import PRESETS

KEY = "sk-dummy-stored-key"
ADD, EDIT = "/settings/new-route/", "/settings/routes/mine/"


@pytest.fixture
def add(runtime, async_client, provider):
    async def add(**fields):
        response = await async_client.post(ADD, {"name": "mine", "url": provider.url, **fields})
        provider.calls.clear()
        return response

    return add


def mine(runtime):
    return runtime.config.current.routes.routes.get("mine")


async def test_every_field_is_saved(runtime, add, provider):
    texts = {"key": KEY, "key_variable": "MY_KEY", "model": "m", "protocol": "responses"}
    texts["messages_url"] = provider.url + "/anthropic"
    await add(**texts, concurrency="4", extra_body='{"top_k": 1}')
    assert mine(runtime) == Route(
        name="mine", url=provider.url, concurrency=4, extra_body={"top_k": 1}, **texts
    )


async def test_the_fields_for_translation_are_saved_and_cleared(runtime, add, async_client):
    await add(serves="chat + messages", model_map='{"claude-*": "big"}')
    assert (mine(runtime).serves, mine(runtime).model_map) == (
        ("chat", "messages"),
        {"claude-*": "big"},
    )
    assert '"chat + messages" selected' in (await async_client.get(EDIT)).text
    await async_client.post(EDIT, {"serves": "", "model_map": ""})
    assert (mine(runtime).serves, mine(runtime).model_map) == ((), {})


@pytest.mark.parametrize(
    "bad",
    [
        {"name": ""},
        {"name": "local"},
        {"url": ""},
        {"url": "provider.example/v1"},
        {"extra_body": "[1]"},
        {"extra_body": '{"a": NaN}'},
        {"concurrency": "-1"},
        {"serves": "smtp"},
        {"model_map": '{"a": 1}'},
        {"key_variable": "LAV_TOKEN"},
    ],
)
async def test_a_bad_field_is_marked_and_the_key_is_not_echoed(runtime, add, bad):
    response = await add(key=KEY, **bad)
    (key,) = bad
    assert f'aria-describedby="route-{key}-hint" aria-invalid' in response.text
    assert KEY not in response.text
    assert mine(runtime) is None


async def test_a_stored_key_is_on_no_page(add, async_client):
    await add(key=KEY)
    for path in ("/settings/", "/settings/routes/", EDIT):
        text = (await async_client.get(path)).text
        assert "mine" in text
        assert KEY not in text


async def test_a_blank_key_is_kept_until_it_is_removed(runtime, add, async_client):
    await add(key=KEY)
    await async_client.post(EDIT, {"key": "", "model": "new"})
    assert (mine(runtime).key, mine(runtime).model) == (KEY, "new")
    await async_client.post(EDIT, {"forget_key": "true"})
    assert (mine(runtime).key, mine(runtime).model) == ("", "new")


@pytest.mark.parametrize("action", ["test", "save"])
@pytest.mark.parametrize("moved", ["url", "messages_url"])
@pytest.mark.parametrize("held", [{"key": KEY}, {"key_variable": "MY_KEY"}])
async def test_a_key_does_not_follow_a_changed_url(
    runtime, add, async_client, provider, monkeypatch, action, moved, held
):
    monkeypatch.setenv("MY_KEY", KEY)
    await add(model="model", **held)
    before = mine(runtime)
    response = await async_client.post(EDIT, {"do": action, moved: provider.url + "/moved"})
    assert "to a new URL" in response.text
    assert provider.calls == []
    assert mine(runtime) == before


async def test_a_variables_key_follows_when_told_to(runtime, add, async_client, provider):
    await add(key_variable="MY_KEY")
    await async_client.post(EDIT, {"url": provider.url + "/moved", "move_key": "true"})
    assert mine(runtime).url.endswith("/moved")


async def test_testing_a_draft_uses_the_stored_key_and_saves_nothing(
    runtime, add, async_client, provider
):
    await add(key=KEY)
    await async_client.post(EDIT, {"do": "test", "model": "other-model"})
    asked = {(call.key, call.body["model"]) for call in provider.candidate_calls}
    assert asked == {(KEY, "other-model")}
    assert mine(runtime).model == ""


@pytest.mark.parametrize("name", ["upstream", "local"])
async def test_the_built_in_routes_are_read_only(runtime, async_client, name):
    before = runtime.config.current.routes
    for action in ("", "delete/", "default/"):
        await async_client.post(f"/settings/routes/{name}/{action}", {"model": "other"})
    assert runtime.config.current.routes == before
    assert f"edit-{name}" not in (await async_client.get("/settings/")).text


async def test_editing_a_deleted_route_says_so(runtime, async_client):
    response = await async_client.post(EDIT, {"do": "check"})
    assert response.status_code == 404
    assert "no route named “mine”" in response.text


@pytest.mark.parametrize("preset", PRESETS, ids=lambda preset: preset.label)
async def test_a_preset_makes_a_valid_draft(runtime, async_client, preset):
    response = await async_client.post(ADD, {"do": f"preset:{preset.route.name}"})
    form = response.context["form"]
    assert form.editor.route(form.changes) == preset.route


@pytest.mark.parametrize(
    ("status", "shown"),
    [
        (ModelStatus("downloading", "m", 1, 4), '<progress value="1" max="4"'),
        (
            ModelStatus("failed", "m", failure=Failure("system", detail="No <disk>")),
            "No &lt;disk&gt;",
        ),
        (ModelStatus("ready", "m"), "Ready"),
        (ModelStatus("idle", "m", download_bytes=6 * 10**9), "6.00 GB"),
        (ModelStatus("ready", "m", upgrade=ModelStatus("idle", "new")), "available: new"),
        (ModelStatus("ready", "m", upgrade=ModelStatus("ready", "new")), "new is downloaded"),
    ],
)
async def test_the_embedded_model_shows_its_status(runtime, async_client, status, shown):
    runtime.local.status = status
    assert shown in (await async_client.get("/settings/local/")).text


async def test_why_the_embedded_model_failed_is_told_in_the_pages_language(
    runtime, async_client, tmp_path
):
    runtime.local = EmbeddedModel("no such file", tmp_path, lambda status: None)
    with pytest.raises(ModelNotReady, match="does not exist"):
        await runtime.local.endpoint(wait=True)
    page = await async_client.get("/settings/local/", headers={"Accept-Language": "zh-CN"})
    assert "no such file 不存在" in page.text
