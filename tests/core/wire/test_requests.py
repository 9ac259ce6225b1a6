"""How each protocol reads a client's request."""

import json
import random

import pytest

from tests.core.wire.streams import every_protocol
from tests.core.wire.test_assembly_properties import damaged
from verifier.core.errors import InvalidRequest
from verifier.core.reasons import Reason
from verifier.core.wire.conversation import Conversation, Tool, ToolCall, Turn
from verifier.core.wire.protocols import CHAT, MESSAGES, RESPONSES

IMAGE = "data:image/png;base64,QUJD"
NOTE = "<system-reminder>Be brief.</system-reminder>"
READ = {"name": "read", "description": "Reads."}
CALLED = {"name": "read", "arguments": '{"path":"a"}'}
SOURCE = {"type": "base64", "media_type": "image/png", "data": "QUJD"}
TEXT = {"type": "text", "text": "Fix it."}
RESULT = {"type": "tool_result", "tool_use_id": "1", "content": [TEXT | {"text": "Done"}]}

AGENT_STEP = {
    "chat": {
        "tools": [{"type": "function", "function": READ | {"parameters": {}}}],
        "messages": [
            {"role": "developer", "content": "You code."},
            {"role": "user", "content": [TEXT, {"type": "image_url", "image_url": {"url": IMAGE}}]},
            {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": CALLED}]},
            {"role": "tool", "tool_call_id": "1", "content": "Done"},
            {"role": "user", "content": NOTE},
        ],
    },
    "messages": {
        "system": [{"type": "text", "text": "You code."}],
        "tools": [READ | {"input_schema": {}}],
        "messages": [
            {"role": "user", "content": [TEXT, {"type": "image", "source": SOURCE}]},
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "Hidden", "signature": "s"},
                    {"type": "tool_use", "id": "1", "name": "read", "input": {"path": "a"}},
                ],
            },
            {"role": "user", "content": [RESULT, {"type": "text", "text": NOTE}]},
        ],
    },
    "responses": {
        "instructions": "You code.",
        "tools": [READ | {"type": "function", "parameters": {}}],
        "input": [
            {"role": "user", "content": [TEXT, {"type": "input_image", "image_url": IMAGE}]},
            {"type": "reasoning", "summary": [], "encrypted_content": "s"},
            {"type": "function_call", "call_id": "1"} | CALLED,
            {"type": "function_call_output", "call_id": "1", "output": "Done"},
            {"role": "user", "content": NOTE},
        ],
    },
}


@every_protocol
def test_an_agent_step_reads_the_same_in_every_protocol(protocol):
    conversation = protocol.conversation(AGENT_STEP[protocol.name])
    assert conversation == Conversation(
        system="You code.",
        tools=(Tool("read", "Reads.", "{}"),),
        turns=(
            Turn("user", "Fix it.", (IMAGE,)),
            Turn("assistant", tool_calls=(ToolCall("1", "read", '{"path":"a"}'),)),
            Turn("tool", "Done", tool_call_id="1"),
            Turn("system", NOTE),
        ),
    )


@pytest.mark.parametrize(
    ("said", "task"),
    [
        ([f"{NOTE}\n{NOTE}\nFix it."], "Fix it."),
        (["Fix it.", "<environment_context>cwd</environment_context>"], "Fix it."),
        (["Fix it.", "# AGENTS.md instructions for /repo"], "Fix it."),
        (["Hello", "<div>Why is this red?</div>"], "<div>Why is this red?</div>"),
        (["Hello", "<system-reminder> is a tag. Why?"], "<system-reminder> is a tag. Why?"),
        (["Hello", f"What is {NOTE}?"], f"What is {NOTE}?"),
    ],
)
def test_the_task_is_what_the_user_said_last(said, task):
    messages = [{"role": "user", "content": text} for text in said]
    assert CHAT.conversation({"messages": messages}).task == task


@pytest.mark.parametrize(
    ("protocol", "body", "field"),
    [
        (CHAT, {}, "messages"),
        (CHAT, {"messages": [{"role": "user"}], "stream": "yes"}, "stream"),
        (CHAT, {"messages": [{"role": "user", "content": 7}]}, "messages[0].content"),
        (MESSAGES, {"messages": "Hi"}, "messages"),
        (MESSAGES, {"messages": [{"content": "Hi"}]}, "messages[0]"),
        (RESPONSES, {"input": 7}, "input"),
        (RESPONSES, {"input": [{"role": "user", "content": [7]}]}, "input[0].content[0]"),
    ],
)
def test_a_malformed_request_names_its_field(protocol, body, field):
    with pytest.raises(InvalidRequest) as raised:
        protocol.check(body)
        protocol.conversation(body)
    assert list(raised.value.fields) == [field]


@every_protocol
def test_a_damaged_request_is_read_or_refused_and_never_crashes(protocol):
    refused = 0
    for seed in range(1500):
        body = damaged(random.Random(seed), json.loads(json.dumps(AGENT_STEP[protocol.name])))
        if isinstance(body, dict):
            try:
                protocol.check(body)
                protocol.single_call_reason(body)
                protocol.is_bound_to_model(body)
                assert all(isinstance(t.text, str) for t in protocol.conversation(body).turns)
            except InvalidRequest:
                refused += 1
    assert 0 < refused < 1500


def tool(kind, **fields):
    return {"tools": [{"type": kind, **fields}]}


@pytest.mark.parametrize(
    ("protocol", "body", "reason"),
    [
        (CHAT, {"n": 2}, Reason.SEVERAL_CHOICES),
        (CHAT, {"n": 1, "store": True, "web_search_options": {}}, None),
        (CHAT, tool("mcp"), Reason.PROVIDER_TOOLS),
        (CHAT, {"audio": {"format": "wav"}}, Reason.CANNOT_STREAM),
        (MESSAGES, {"mcp_servers": [{"name": "crm"}]}, Reason.PROVIDER_TOOLS),
        (MESSAGES, tool("code_execution_20250825"), Reason.PROVIDER_TOOLS),
        (MESSAGES, tool("not_invented_yet"), Reason.PROVIDER_TOOLS),
        (MESSAGES, {"container": "c"}, Reason.PROVIDER_STATE),
        (MESSAGES, tool("web_search_20250305"), None),
        (MESSAGES, tool("bash_20250124"), None),
        (RESPONSES, {"background": True}, Reason.BACKGROUND),
        (RESPONSES, {"conversation": "c"}, Reason.PROVIDER_STATE),
        (RESPONSES, {"previous_response_id": "r"}, Reason.PROVIDER_STATE),
        (RESPONSES, tool("code_interpreter"), Reason.PROVIDER_TOOLS),
        (RESPONSES, {"input": [tool("mcp")]}, Reason.PROVIDER_TOOLS),
        (RESPONSES, tool("shell", environment={"type": "container_auto"}), Reason.PROVIDER_TOOLS),
        (RESPONSES, tool("shell", environment={"type": "local"}), None),
        (RESPONSES, tool("web_search") | {"store": True}, None),
    ],
)
def test_only_requests_that_act_at_the_provider_go_once(protocol, body, reason):
    assert protocol.single_call_reason(body) == reason


def test_signatures_bind_a_request_to_its_model():
    assert MESSAGES.is_bound_to_model(AGENT_STEP["messages"])
    assert RESPONSES.is_bound_to_model(AGENT_STEP["responses"])
    assert not CHAT.is_bound_to_model(AGENT_STEP["chat"])
    assert CHAT.is_bound_to_model({"messages": [{"tool_calls": [{"extra_content": {"a": 1}}]}]})
