import pytest

from tests.core.wire.streams import every_protocol
from verifier.core.wire.protocols import CHAT, MESSAGES, RESPONSES
from verifier.core.wire.requirements import Requirements

SCHEMA = {"type": "object", "required": ["town"]}
FUNCTION = {"name": "weather", "parameters": SCHEMA}
TOOLS = {
    "chat": [{"type": "function", "function": FUNCTION}, {"custom": {"name": "shell"}}],
    "messages": [
        {"name": "weather", "input_schema": SCHEMA},
        {"type": "bash_20250124", "name": "shell"},
    ],
    "responses": [{"type": "function"} | FUNCTION, {"type": "shell"}],
}
REQUIRED = {"chat": "required", "messages": {"type": "any"}, "responses": "required"}


@every_protocol
def test_a_plain_request_demands_nothing(protocol):
    assert protocol.requirements({}) == Requirements()


@every_protocol
def test_only_functions_have_schemas(protocol):
    body = {"tools": TOOLS[protocol.name], "tool_choice": REQUIRED[protocol.name]}
    expected = Requirements(tools={"weather": SCHEMA, "shell": None}, tool_choice="required")
    assert protocol.requirements(body) == expected


@every_protocol
def test_a_tool_that_the_provider_runs_may_satisfy_required(protocol):
    search = {"type": "web_search_20250305", "name": "web_search"}
    body = {"tools": [*TOOLS[protocol.name], search], "tool_choice": REQUIRED[protocol.name]}
    assert protocol.requirements(body).tool_choice == "auto"


@pytest.mark.parametrize(
    ("protocol", "choice"),
    [
        (CHAT, {"type": "function", "function": {"name": "weather"}}),
        (CHAT, {"allowed_tools": {"mode": "required", "tools": TOOLS["chat"][:1]}}),
        (MESSAGES, {"type": "tool", "name": "weather"}),
        (RESPONSES, {"type": "function", "name": "weather"}),
        (RESPONSES, {"type": "allowed_tools", "mode": "required", "tools": TOOLS["responses"][:1]}),
    ],
)
def test_a_named_tool_is_the_only_one_allowed(protocol, choice):
    demanded = protocol.requirements({"tools": TOOLS[protocol.name], "tool_choice": choice})
    assert (demanded.tool_choice, demanded.allowed_tools) == ("required", ("weather",))


@pytest.mark.parametrize(
    ("protocol", "body", "schema"),
    [
        (CHAT, {"response_format": {"type": "json_object"}}, None),
        (
            CHAT,
            {"response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}}},
            SCHEMA,
        ),
        (MESSAGES, {"output_config": {"format": {"schema": SCHEMA}}}, SCHEMA),
        (RESPONSES, {"text": {"format": {"type": "json_object"}}}, None),
        (RESPONSES, {"text": {"format": {"type": "json_schema", "schema": SCHEMA}}}, SCHEMA),
    ],
)
def test_structured_output(protocol, body, schema):
    assert protocol.requirements(body) == Requirements(json=True, schema=schema)


def test_tools_in_namespaces_and_those_loaded_later_are_named_as_their_calls_are():
    loaded = {"type": "namespace", "name": "mcp", "tools": [{"type": "function", "name": "ping"}]}
    body = {"input": [{"type": "tool_search_output", "tools": [loaded]}]}
    assert RESPONSES.requirements(body).tools == {"mcp.ping": {}}


@every_protocol
@pytest.mark.parametrize(
    "odd", [7, "x", [[]], {"type": [], "name": {}}, [{"name": [], "type": {}}]]
)
def test_malformed_fields_demand_nothing(protocol, odd):
    fields = ("tools", "tool_choice", "response_format", "text", "output_config", "input")
    demanded = protocol.requirements(dict.fromkeys(fields, odd))
    assert (demanded.json, demanded.tools, demanded.tool_choice) == (False, {}, "auto")
