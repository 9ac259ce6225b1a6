import asyncio

import pytest

from tests.core.embedded import tiny
from tests.core.embedded.driving import chat, children, until
from verifier.core.errors import ModelNotReady


async def stall(hub, model):
    hub.flowing.clear()
    with pytest.raises(ModelNotReady, match="Downloading tiny"):
        await model.endpoint(wait=False)
    await until(lambda: model.status.done)


async def test_a_hub_model_is_downloaded_converted_and_served(hub, embed, models, capsys):
    model = embed()
    endpoint = await model.endpoint(wait=True)
    assert (await chat(endpoint, max_tokens=1)).json()["model"] == "tiny"
    stages = list(dict.fromkeys(status.stage for status in model.seen))
    assert stages == ["downloading", "starting", "ready"]
    assert [p.name for p in models.iterdir() if p.suffix != ".lock"] == ["acme--tiny.gguf"]
    assert "Downloading tiny: 100% of 92.2kB\n" in capsys.readouterr().err


async def test_a_prepared_model_needs_no_hub_and_no_waiting(hub, embed):
    await embed().endpoint(wait=True)
    await hub.server.close()
    assert (await chat(await embed().endpoint(wait=False), max_tokens=1)).is_success


async def test_callers_who_cannot_wait_are_told_the_progress(hub, embed, models):
    model = embed()
    await stall(hub, model)
    with pytest.raises(ModelNotReady, match=r"Downloading tiny: \d+% of 92.2kB"):
        await model.endpoint(wait=False)


async def test_a_cancelled_waiter_leaves_the_preparation_running(hub, embed):
    model = embed()
    waiter = asyncio.create_task(model.endpoint(wait=True))
    await until(lambda: model.status.stage == "downloading")
    waiter.cancel()
    await until(lambda: model.status.stage == "ready")
    assert hub.weight_offsets == [0]


async def test_a_killed_download_leaves_no_model_and_resumes(hub, embed, models, tiny_gguf):
    model = embed()
    await stall(hub, model)
    children("prepare")[-1].kill()
    await until(lambda: model.status.stage == "failed")
    assert not list(models.glob("*.gguf"))
    hub.flowing.set()
    await model.endpoint(wait=True)
    assert len(hub.weight_offsets) == 2
    assert hub.weight_offsets[1] > len(hub.files["model.safetensors"]) / 3
    assert (models / "acme--tiny.gguf").read_bytes() == tiny_gguf.read_bytes()


async def test_the_weights_are_converted_as_they_arrive_and_never_stored(hub, embed, models):
    await stall(hub, embed())
    stored = {path.suffix for path in (models / "acme--tiny.partial").iterdir()}
    assert ".converting" in stored
    assert ".safetensors" not in stored


async def test_a_file_that_changed_on_the_hub_starts_afresh(hub, embed, models):
    model = embed()
    await stall(hub, model)
    await model.close()
    hub.files["model.safetensors"] = tiny.safetensors(tiny.weights(seed=1))
    hub.flowing.set()
    await model.endpoint(wait=True)
    assert hub.weight_offsets == [0, 0]


@pytest.mark.parametrize("ranges", [True, False])
async def test_a_dropped_connection_is_taken_up_again(hub, embed, models, tiny_gguf, ranges):
    hub.drops, hub.honours_ranges = 2, ranges
    await embed().endpoint(wait=True)
    assert [offset > 0 for offset in hub.weight_offsets] == [False, ranges, ranges]
    assert (models / "acme--tiny.gguf").read_bytes() == tiny_gguf.read_bytes()


async def test_a_damaged_download_is_refused_and_fetched_again(hub, embed):
    hub.damages, model = True, embed()
    with pytest.raises(ModelNotReady, match="damaged"):
        await model.endpoint(wait=True)
    hub.damages = False
    await model.endpoint(wait=True)
    assert hub.weight_offsets == [0, 0]


async def test_two_processes_share_one_download_and_both_see_its_progress(hub, embed, models):
    first, second = embed(), embed()
    await stall(hub, first)
    await stall(hub, second)
    hub.flowing.set()
    await asyncio.gather(first.endpoint(wait=True), second.endpoint(wait=True))
    assert hub.weight_offsets == [0]


async def test_another_architecture_is_refused_before_its_weights_download(hub, embed):
    hub.files = tiny.files(model_type="qwen3")
    with pytest.raises(ModelNotReady, match=r"architecture is qwen3.*GGUF file"):
        await embed().endpoint(wait=True)
    assert hub.weight_offsets == []


async def test_a_gguf_file_on_the_hub_is_used_as_it_is(hub, embed, models, tiny_gguf):
    hub.files = {"tiny-q8.gguf": tiny_gguf.read_bytes()}
    await embed("acme/tiny/tiny-q8.gguf").endpoint(wait=True)
    assert (models / "acme--tiny--tiny-q8.gguf").read_bytes() == tiny_gguf.read_bytes()


async def test_an_unknown_model_names_the_setting(hub, embed):
    with pytest.raises(ModelNotReady, match=r"no public model acme/other.*LAV_LOCAL_MODEL"):
        await embed("acme/other").endpoint(wait=True)


async def test_an_unreachable_hub_suggests_a_mirror(hub, embed):
    await hub.server.close()
    with pytest.raises(ModelNotReady, match=r"could not be reached.*LAV_HUB_URL"):
        await embed().endpoint(wait=True)


async def test_a_token_in_the_environment_is_not_sent(hub, embed, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_dummy")
    await embed().endpoint(wait=True)
    assert hub.headers
    assert not any("authorization" in headers for headers in hub.headers)


async def test_a_folder_is_converted_and_left_as_it_was(embed, tmp_path):
    folder = tiny.save(tmp_path / "我的 model", tiny.files())
    assert (await chat(await embed(folder).endpoint(wait=True), max_tokens=1)).is_success
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == tiny.files()
