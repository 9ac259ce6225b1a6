"""What a provider is sent for a client of another protocol."""

import copy
import json
import random
from itertools import permutations

import pytest

from tests.core.wire.test_assembly_properties import damaged
from verifier.core.errors import InvalidRequest
from verifier.core.translation.requests import Translations
from verifier.core.translation.writing import Draft
from verifier.core.wire.bodies import joined_parts
from verifier.core.wire.protocols import CHAT, MESSAGES, PROTOCOLS, RESPONSES

PIXEL = "data:image/png;base64,AAAA"
SCHEMA = {"type": "object", "properties": {"town": {"type": "string"}}}
FUNCTION = {"name": "weather", "description": "Looks.", "parameters": SCHEMA}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
TOWNS = {"c1": {"town": "Oslo"}, "c2": {"town": "Lima"}}
ARGUMENTS = {call: json.dumps(value, separators=(",", ":")) for call, value in TOWNS.items()}
#: One request, in each protocol.
BODIES = {
    "chat": {
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {
                "role": "user",
                "content": [
                    {"type": "text", "text": "Where?"},
                    {"type": "image_url", "image_url": {"url": PIXEL}},
                ],
            },
            {
                "role": "assistant",
                "content": "Looking.",
                "tool_calls": [
                    {
                        "id": call,
                        "type": "function",
                        "function": {"name": "weather", "arguments": a},
                    }
                    for call, a in ARGUMENTS.items()
                ],
            },
            *({"role": "tool", "tool_call_id": call, "content": "Sun"} for call in TOWNS),
            {"role": "system", "content": "Hurry."},
        ],
        "tools": [{"type": "function", "function": FUNCTION}],
        "tool_choice": {"type": "function", "function": {"name": "weather"}},
        "parallel_tool_calls": False,
        "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}},
    },
    "messages": {
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Where?"}, IMAGE]},
            {
                "role": "assistant",
                "content": [
                    {"type": "text", "text": "Looking."},
                    *(
                        {"type": "tool_use", "id": call, "name": "weather", "input": value}
                        for call, value in TOWNS.items()
                    ),
                ],
            },
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": call, "content": "Sun"} for call in TOWNS
                ],
            },
            {"role": "system", "content": "Hurry."},
        ],
        "tools": [{"name": "weather", "description": "Looks.", "input_schema": SCHEMA}],
        "tool_choice": {"type": "tool", "name": "weather", "disable_parallel_tool_use": True},
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
    },
    "responses": {
        "instructions": "Be brief.",
        "input": [
            {
                "role": "user",
                "content": [
                    {"type": "input_text", "text": "Where?"},
                    {"type": "input_image", "image_url": PIXEL},
                ],
            },
            {"role": "assistant", "content": "Looking."},
            *(
                {"type": "function_call", "call_id": call, "name": "weather", "arguments": a}
                for call, a in ARGUMENTS.items()
            ),
            *({"type": "function_call_output", "call_id": call, "output": "Sun"} for call in TOWNS),
            {"role": "developer", "content": "Hurry."},
        ],
        "tools": [{"type": "function"} | FUNCTION],
        "tool_choice": {"type": "function", "name": "weather"},
        "parallel_tool_calls": False,
        "text": {"format": {"type": "json_schema", "name": "a", "schema": SCHEMA}},
    },
}
every_direction = pytest.mark.parametrize(
    ("client", "served"), list(permutations(PROTOCOLS.values(), 2)), ids=lambda each: each.name
)


def translate(client, served, body):
    translations = Translations()
    request = translations.read(client, [json.dumps(body).encode()])
    draft = Draft(request, "origin", frozenset(), request.max_tokens, request.optional)
    written = translations.write(served, draft)
    return json.loads(joined_parts(written.with_fields({"model": "m"}))), written.dropped


@every_direction
def test_the_provider_reads_the_same_conversation_and_demands(client, served):
    body = BODIES[client.name]
    sent, dropped = translate(client, served, body)
    original, arrived = client.conversation(body), served.conversation(sent)
    assert (arrived.system, arrived.tools) == (original.system, original.tools)
    assert arrived.turns[:-1] == original.turns[:-1]
    assert (arrived.turns[-1].role, "Hurry." in arrived.turns[-1].text) == ("system", True)
    assert served.requirements(sent) == client.requirements(body)
    assert dropped == ()


@every_direction
def test_a_damaged_request_is_translated_or_refused_as_the_clients_mistake(client, served):
    refused = 0
    for seed in range(400):
        body = copy.deepcopy(BODIES[client.name])
        if isinstance(body := damaged(random.Random(seed), body), dict):
            try:
                translate(client, served, body)
            except InvalidRequest:
                refused += 1
    assert refused


def test_a_failed_results_images_follow_all_the_results():
    body = copy.deepcopy(BODIES["messages"])
    body["messages"][2]["content"][0] |= {"content": [IMAGE], "is_error": True}
    first, second, attached = translate(MESSAGES, CHAT, body)[0]["messages"][3:6]
    assert ("failed" in first["content"], second["content"]) == (True, "Sun")
    assert (attached["role"], attached["content"][1]["image_url"]["url"]) == ("user", PIXEL)
    output = translate(MESSAGES, RESPONSES, body)[0]["input"][5]["output"]
    assert ("failed" in output[0]["text"], output[1]["image_url"]) == (True, PIXEL)


def test_a_note_between_a_call_and_its_result_moves_after_the_result():
    body = copy.deepcopy(BODIES["responses"])
    body["input"].insert(4, body["input"].pop())
    roles = [message["role"] for message in translate(RESPONSES, CHAT, body)[0]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "tool", "system"]


def test_retention_fields_are_kept_and_the_rest_is_listed():
    private = {"store": False, "provider": {"zdr": True}}
    sent, dropped = translate(RESPONSES, CHAT, {"input": "Hi", "truncation": "auto"} | private)
    assert (sent.items() >= private.items(), dropped) == (True, ("truncation",))
    assert translate(CHAT, RESPONSES, BODIES["chat"])[0]["store"] is False


def test_a_search_among_an_agents_own_tools_is_dropped():
    body = BODIES["responses"] | {"tools": [{"type": "web_search"}, *BODIES["responses"]["tools"]]}
    assert translate(RESPONSES, CHAT, body)[1] == ("tools.web_search",)


@pytest.mark.parametrize(
    ("client", "served", "fields", "named"),
    [
        (RESPONSES, CHAT, {"previous_response_id": "resp_1"}, "previous_response_id"),
        (RESPONSES, CHAT, {"tools": [{"type": "code_interpreter"}]}, "tools[0]"),
        (RESPONSES, CHAT, {"input": [{"type": "item_reference", "id": "a"}]}, "input[0]"),
        (MESSAGES, CHAT, {"tools": [{"type": "web_search_1", "name": "web_search"}]}, "tools[0]"),
        (MESSAGES, CHAT, {"mcp_servers": [{}]}, "mcp_servers"),
        (MESSAGES, RESPONSES, {"stop_sequences": ["END"]}, "stop_sequences"),
        (CHAT, MESSAGES, {"n": 2}, "n"),
        (CHAT, MESSAGES, {"web_search_options": {}}, "web_search_options"),
    ],
)
def test_what_cannot_be_carried_is_named(client, served, fields, named):
    with pytest.raises(InvalidRequest) as raised:
        translate(client, served, BODIES[client.name] | fields)
    assert list(raised.value.fields) == [named]


def test_a_tool_that_is_added_in_mid_conversation_is_offered():
    late = {"type": "tool_definition", "definition": {"name": "late", "input_schema": SCHEMA}}
    turn = {"role": "system", "content": [{"type": "tool_addition", "tool": late}]}
    body = {"messages": [{"role": "user", "content": "Hi"}, turn]}
    assert CHAT.requirements(translate(MESSAGES, CHAT, body)[0]).tools == {"late": SCHEMA}
