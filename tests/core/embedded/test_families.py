"""Each family's file loads in llama.cpp, whose parser then knows its tool calls."""

import json

import gguf
import pytest

from tests.core.embedded import tiny
from tests.core.embedded.driving import chat

SCALES = {"attention_multiplier": 0.125, "embedding_multiplier": 12, "logits_scaling": 8}
STEPS = {"smollm3": {"pretokenizers": [{"type": "Split"}, {"type": "ByteLevel"}]}}
STEPS["granite"] = {"type": "ByteLevel"}
CALLS = {
    "smollm3": '<tool_call>\n{"name": "f", "arguments": {}}\n</tool_call>',
    "granite": '<|tool_call|>[{"name": "f", "arguments": {}}]',
}
TOOL = {
    "name": "f",
    "parameters": {"type": "object", "properties": {}, "additionalProperties": False},
}


def model_of(family, folder):
    tokenizer = json.dumps(tiny.TOKENIZER | {"pre_tokenizer": STEPS[family]}).encode()
    files = tiny.files(model_type=family, **SCALES) | {"tokenizer.json": tokenizer}
    return tiny.converted(folder, files)


@pytest.mark.parametrize("family", STEPS)
async def test_a_call_arrives_as_a_tool_call_and_its_result_can_be_sent(embed, tmp_path, family):
    endpoint = await embed(model_of(family, tmp_path)).endpoint(wait=True)
    tools = [{"type": "function", "function": TOOL}]
    # The weights are random, so the call is a prefill, and the model only ends its turn.
    begun = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": CALLS[family]}]
    ending = [[tiny.CONFIG["eos_token_id"], 100]]
    reply = await chat(endpoint, messages=begun, tools=tools, max_tokens=2, logit_bias=ending)
    message = reply.json()["choices"][0]["message"]
    [call] = message["tool_calls"]
    assert (call["function"]["name"], json.loads(call["function"]["arguments"])) == ("f", {})
    result = {"role": "tool", "tool_call_id": call["id"], "content": "Done."}
    messages = [{"role": "user", "content": "Hello"}, message, result]
    assert (await chat(endpoint, messages=messages, tools=tools, max_tokens=1)).is_success


def test_granite_keeps_its_scales(tmp_path):
    fields = gguf.GGUFReader(model_of("granite", tmp_path)).fields
    names = ("attention.scale", "embedding_scale", "logit_scale")
    assert [fields[f"granite.{name}"].contents() for name in names] == list(SCALES.values())
