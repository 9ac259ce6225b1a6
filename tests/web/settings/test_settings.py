import re

import pytest
from asgiref.sync import sync_to_async

from verifier.core.settings.declaration import SETTINGS
from verifier.core.settings.kinds import PriceList
from verifier.web.settings.cards.global_editor import GlobalEditor
from verifier.web.settings.cards.registry import CARDS

CARD = "/settings/cards/verifier/"


async def test_every_setting_has_one_input_named_by_its_key(runtime, async_client):
    page = (await async_client.get("/settings/")).text
    names = re.findall(r'id="[^"]+" name="(\w+)"', page)
    assert sorted(name for name in names if name in SETTINGS) == sorted(SETTINGS)


async def test_what_the_config_file_sets_is_shown_but_not_edited(
    runtime, async_client, settings, tmp_path
):
    settings.LAV_CONFIG = tmp_path / "lav.toml"
    settings.LAV_CONFIG.write_text("[settings]\nenabled = true\nnumCandidates = 5\n")
    await sync_to_async(runtime.config.save_settings)({})
    # A browser leaves a disabled switch out of its form, as it does one that is off.
    response = await async_client.post(CARD, {"enabled.began": "x", "seed": "4"})
    assert runtime.config.current.saved == {"enabled": True, "numCandidates": 5, "seed": 4}
    assert response.text.count("Set by the config file") == 2
    assert re.findall(r'value="(\w+)" data-choice checked>', response.text) == []
    assert re.findall(r'value="(\w+)" data-choice>', response.text) == ["thorough"]


async def test_every_card_saves_nothing_when_nothing_was_edited(runtime, async_client):
    for name in CARDS:
        assert (await async_client.post(f"/settings/cards/{name}/")).status_code == 200
    assert runtime.config.current.saved == {}


async def test_a_check_saves_nothing(runtime, async_client):
    response = await async_client.post(CARD, {"do": "check", "numCandidates": "5"})
    assert "5 candidates" in response.text
    assert runtime.config.current.saved == {}


@pytest.mark.parametrize("bad", [{"repeats": "0"}, {"verifierProvider": "gone"}])
async def test_one_bad_field_stops_the_whole_save(runtime, async_client, bad):
    response = await async_client.post(CARD, {"numCandidates": "5", **bad})
    assert response.status_code == 422
    assert response.text.count('aria-invalid="true"') == 1
    assert 'value="5"' in response.text
    assert runtime.config.current.saved == {}


async def test_a_change_in_the_instant_before_a_save_is_a_conflict(
    runtime, async_client, monkeypatch
):
    page = (await async_client.get("/settings/")).text
    began = re.search(r'name="seed.began" value="([^"]+)"', page)[1]
    save = GlobalEditor.save

    async def save_second(*arguments):
        await sync_to_async(runtime.config.save_settings)({"seed": 8})
        await save(*arguments)

    monkeypatch.setattr(GlobalEditor, "save", save_second)
    response = await async_client.post(CARD, {"seed": "5", "seed.began": began, "pivots": "3"})
    assert response.status_code == 422
    assert "Changed elsewhere" in response.text
    assert runtime.config.current.saved == {"seed": 8}


async def test_a_card_changes_only_its_own_settings(runtime, async_client):
    await async_client.post(CARD, {"seed": "5", "retentionDays": "1"})
    assert runtime.config.current.saved == {"seed": 5}


async def test_prices_are_typed_a_line_for_each_model(runtime, async_client):
    await async_client.post("/settings/cards/cost/", {"prices": "a 1 2\r\n\r\nb 3 4 0.5"})
    assert runtime.config.current.cost.prices == {
        "a": {"input": 1, "output": 2},
        "b": {"input": 3, "output": 4, "cached": 0.5},
    }


def test_a_cache_write_price_keeps_its_place_in_the_line():
    prices = {"a": {"input": 3, "output": 15, "cache_write": 3.75}}
    assert PriceList().format(prices) == "a 3 15 3 3.75"


async def test_the_history_card_says_what_a_draft_would_delete(runtime, async_client):
    draft = {"do": "check", "retentionDays": "30"}
    response = await async_client.post("/settings/cards/history/", draft)
    assert "Runs older than 30 days are deleted" in response.text


async def test_a_provider_that_refuses_still_offers_its_default_model(
    runtime, async_client, provider
):
    provider.key = "another"
    response = await async_client.get("/settings/models/")
    assert re.findall(r'value="([^"]+)"', response.text) == ["gen@upstream", "local"]
