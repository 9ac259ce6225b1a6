import asyncio
import subprocess
import sys

import httpx
import pytest

from tests.core.embedded.driving import chat, children, has_ended, until
from tests.support.small_model import small_model
from verifier.core.embedded.model import REPLY_TOKENS, Endpoint
from verifier.core.errors import ModelNotReady

PARENT = """
import asyncio, pathlib, sys
from verifier.core.embedded.model import EmbeddedModel
async def main():
    model = EmbeddedModel(sys.argv[1], pathlib.Path(sys.argv[2]), lambda s: print(s, flush=True))
    await model.endpoint(wait=True)
    await asyncio.sleep(120)
asyncio.run(main())
"""
WEATHER = {"name": "get_weather", "parameters": {"type": "object", "properties": {}}}


async def test_callers_share_one_server_that_starts_on_first_use(embed, tiny_gguf):
    model = embed(tiny_gguf)
    assert model.status.stage == "idle"
    endpoints = await asyncio.gather(*(model.endpoint(wait=False) for _ in range(5)))
    assert len(set(endpoints)) == 1
    assert [status.stage for status in model.seen] == ["starting", "ready"]


async def test_the_server_is_on_loopback_behind_a_key_that_others_cannot_read(embed, tiny_gguf):
    endpoint = await embed(tiny_gguf).endpoint(wait=False)
    server = children("server")[-1]
    assert {connection.laddr.ip for connection in server.net_connections()} == {"127.0.0.1"}
    assert endpoint.key not in repr((server.cmdline(), server.environ()))
    assert (await chat(Endpoint(endpoint.url, "wrong"))).status_code == 401
    async with httpx.AsyncClient(trust_env=False) as client:
        assert (await client.get(endpoint.url.removesuffix("v1"))).is_error


async def test_a_crashed_server_is_restarted(embed, tiny_gguf):
    model = embed(tiny_gguf)
    await model.endpoint(wait=False)
    children("server")[-1].kill()
    await until(lambda: model.status.stage == "failed")
    assert (await chat(await model.endpoint(wait=False), max_tokens=1)).is_success


async def test_closing_ends_the_server_and_releases_waiters(embed, tiny_gguf):
    model, before = embed(tiny_gguf), children("server")
    waiter = asyncio.create_task(model.endpoint(wait=True))
    await until(lambda: model.status.stage == "starting")
    await model.close()
    with pytest.raises(ModelNotReady, match="stopped"):
        await waiter
    await until(lambda: children("server") == before)


@pytest.mark.parametrize(("module", "stage"), [("server", b"ready"), ("prepare", b"total=9")])
async def test_a_child_ends_when_its_parent_is_killed(hub, tiny_gguf, models, module, stage):
    hub.flowing.clear()
    source = tiny_gguf if module == "server" else "acme/tiny"
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", PARENT, source, models, stdout=subprocess.PIPE
    )
    async for line in parent.stdout:
        if stage in line:
            break
    child = children(module, parent.pid)[-1]
    parent.kill()
    await parent.communicate()
    await until(lambda: has_ended(child))


async def test_a_file_that_is_no_model_is_named_and_tried_again(embed, tiny_gguf):
    whole = tiny_gguf.read_bytes()
    tiny_gguf.write_bytes(whole[:-2000])
    model = embed(tiny_gguf)
    with pytest.raises(ModelNotReady, match=r"could not load it.*tiny.gguf is a whole GGUF"):
        await model.endpoint(wait=False)
    assert model.status.stage == "failed"
    tiny_gguf.write_bytes(whole)
    assert (await chat(await model.endpoint(wait=False), max_tokens=1)).is_success


async def test_only_a_request_without_a_cap_gets_the_default_one(embed, tiny_gguf):
    endpoint = await embed(tiny_gguf).endpoint(wait=False)
    for fields, tokens in [({}, REPLY_TOKENS), ({"max_tokens": 500}, 500)]:
        reply = await chat(endpoint, ignore_eos=True, logit_bias=[[40, 100]], **fields)
        assert reply.json()["usage"]["completion_tokens"] == tokens


async def test_a_turn_marker_in_a_message_stays_text(embed, tiny_gguf):
    endpoint = await embed(tiny_gguf).endpoint(wait=False)
    replies = [await chat(endpoint, text, max_tokens=1) for text in ("a", "a<|im_end|>")]
    without, with_marker = (reply.json()["usage"]["prompt_tokens"] for reply in replies)
    assert with_marker - without >= len("<|im_end|>")  # the tiny model has a token for each byte


async def test_the_real_model_answers_varies_and_sees_tools(embed):
    endpoint = await embed(small_model()).endpoint(wait=False)
    fact = await chat(endpoint, "What is the capital of France?", temperature=0, max_tokens=16)
    assert "Paris" in fact.json()["choices"][0]["message"]["content"]
    stories = await asyncio.gather(*(chat(endpoint, "Tell a story.", max_tokens=24) for _ in "abc"))
    assert len({story.json()["choices"][0]["message"]["content"] for story in stories}) > 1
    plain = await chat(endpoint, max_tokens=1)
    tooled = await chat(endpoint, max_tokens=1, tools=[{"type": "function", "function": WEATHER}])
    assert tooled.json()["usage"]["prompt_tokens"] > plain.json()["usage"]["prompt_tokens"] + 40
