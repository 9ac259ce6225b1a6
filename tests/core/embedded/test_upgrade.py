import pytest

from tests.core.embedded.driving import chat, until
from verifier.core.embedded import catalogue


@pytest.fixture(autouse=True)
def tiny_defaults(monkeypatch):
    monkeypatch.setattr(catalogue, "DEFAULT", catalogue.KnownModel("acme/tiny", 90, 512, True))
    monkeypatch.setattr(catalogue, "FORMER_DEFAULT", catalogue.KnownModel("acme/old", 40))


@pytest.fixture
def old_model(models, tiny_gguf):
    models.mkdir()
    return tiny_gguf.rename(models / "acme--old.gguf")


async def test_a_new_user_is_told_the_size_and_gets_the_default(hub, embed):
    model = embed("")
    assert (model.status.name, model.status.download_bytes, model.status.upgrade) == (
        "tiny",
        90,
        None,
    )
    endpoint = await model.endpoint(wait=True)
    assert model.status.download_bytes == embed("").status.download_bytes == 0
    assert (await chat(endpoint, "a" * 600)).json()["error"]["n_ctx"] == 512


async def test_the_old_model_stays_until_the_download_is_accepted(hub, embed, old_model):
    model = embed("")
    endpoint = await model.endpoint(wait=True)
    assert (model.status.name, model.status.upgrade.download_bytes, hub.headers) == ("old", 90, [])

    hub.flowing.clear()
    model.upgrade()
    model.upgrade()
    await until(lambda: model.status.upgrade.done)
    assert (await chat(await model.endpoint(wait=False), max_tokens=1)).json()["model"] == "old"
    hub.flowing.set()
    await until(lambda: model.status.upgrade.stage == "ready")
    assert (await chat(endpoint, max_tokens=1)).is_success
    assert (embed("").status.name, embed("").status.upgrade) == ("tiny", None)
    assert (hub.weight_offsets, old_model.exists()) == ([0], True)


async def test_a_failed_upgrade_says_why_and_can_be_tried_again(hub, embed, old_model):
    hub.damages, model = True, embed("")
    model.upgrade()
    await until(lambda: "damaged" in model.status.upgrade.error)
    hub.damages = False
    model.upgrade()
    await until(lambda: model.status.upgrade.stage == "ready")


async def test_a_model_that_the_user_named_is_offered_no_other(embed, old_model):
    assert embed("acme/old").status.upgrade is None
