"""Reads a Responses client's request."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from verifier.core.translation import reading
from verifier.core.translation.form import Image, Message, Part, Request, ToolUse, untranslatable
from verifier.core.translation.tools import (
    as_arguments,
    custom_tool,
    drop_hosted,
    function_tool,
    offer,
    provider_name,
)
from verifier.core.wire.conversation import Role
from verifier.core.wire.protocol import Json
from verifier.core.wire.requests import as_text
from verifier.core.wire.requirements import member
from verifier.core.wire.responses.items import declared_tools

_UNTRANSLATABLE = ("previous_response_id", "conversation", "prompt", "background", "top_logprobs")
_READ = (
    *_UNTRANSLATABLE,
    "include",
    "input",
    "instructions",
    "max_output_tokens",
    "parallel_tool_calls",
    "reasoning",
    "text",
    "tool_choice",
    "tools",
)
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_TOOL_SEARCH = "tool_search"


def read_request(body: Json, request: Request) -> None:
    reading.refuse_any(body, *_UNTRANSLATABLE)
    reading.read_shared_fields(request, body, _READ)
    reading.drop_others(request, body, "include", ("reasoning.encrypted_content",))
    reading.drop_others(request, body, "reasoning", ("effort", "summary"))
    reading.drop_others(request, body, "text", ("format",))
    if body.get("store"):  # LAV's own id is on the answer, so it could never be fetched
        del request.optional["store"]
        request.dropped.add("store")
    if body.get("instructions"):
        request.add(Message("system", [as_text(body["instructions"])]))
    items = body["input"]
    for index, item in enumerate(
        [{"role": "user", "content": items}] if isinstance(items, str) else items
    ):
        request.add(_message(request, item, f"input[{index}]"))
    _read_tools(request, body)
    request.schema_options = reading.schema_options(member(body, "text", "format"))
    request.max_tokens = reading.token_cap(body, "max_output_tokens")
    request.effort = as_text(member(body, "reasoning", "effort"))


def _read_tools(request: Request, body: Json) -> None:
    hosted = {}
    for namespace, tool in declared_tools(body):
        if tool["type"] == "function":
            offer(request, function_tool(tool, tool.get("parameters"), namespace))
        elif tool["type"] == "custom":
            offer(request, custom_tool(tool, namespace))
        elif tool["type"] == _TOOL_SEARCH and tool.get("execution") == "client":
            search = function_tool(tool | {"name": _TOOL_SEARCH}, tool.get("parameters"))
            offer(request, replace(search, kind="search"))
        else:
            listed = body.get("tools") or []
            hosted[f"tools[{listed.index(tool)}]" if tool in listed else "tools"] = tool["type"]
    drop_hosted(request, hosted, body.get("tool_choice"))


def _message(request: Request, item: Json, field: str) -> Message:
    match item.get("type") or ("message" if "role" in item else "item_reference"):
        case "message":
            return Message(_ROLES[item["role"]], list(_parts(item["content"], f"{field}.content")))
        case "reasoning":
            parts = item.get("content") or item.get("summary") or ()
            text = "\n\n".join(part["text"] for part in parts)
            sealed = item.get("encrypted_content")
            return Message(
                "assistant", [reading.reasoning(request, text, sealed, "encrypted_content")]
            )
        case "function_call":
            return _call(item, item["name"], as_text(item["arguments"]))
        case "custom_tool_call":
            return _call(item, item["name"], as_arguments(item["input"]))
        case "tool_search_call" if item.get("call_id"):
            return _call(item, _TOOL_SEARCH, as_text(item["arguments"]))
        case "function_call_output" | "custom_tool_call_output":
            output = list(_parts(item["output"], f"{field}.output"))
            return Message("tool", output, as_text(item["call_id"]))
        case "tool_search_output" if item.get("call_id"):
            found = (provider_name(tool["name"], space) for space, tool in declared_tools(item))
            text = f"These tools can now be called: {', '.join(found) or 'none'}."
            return Message("tool", [text], as_text(item["call_id"]))
        case "additional_tools":
            return Message("system", [])
        case "web_search_call" | "tool_search_call" | "tool_search_output" as kind:
            request.dropped.add(kind)  # what a provider did in an earlier turn
            return Message("assistant", [])
    raise untranslatable(field)


def _call(item: Json, name: str, arguments: str) -> Message:
    name = provider_name(name, item.get("namespace"))
    return Message("assistant", [ToolUse(as_text(item["call_id"]), name, arguments)])


def _parts(content: Any, field: str) -> Iterator[Part]:
    if not isinstance(content, list):
        yield as_text(content)
        return
    for index, part in enumerate(content):
        if part.get("image_url"):
            yield Image(as_text(part["image_url"]), part.get("detail") or "")
        elif part["type"] == "input_file":
            yield reading.openai_file(part, f"{field}[{index}]")
        elif "text" in part or "refusal" in part:
            yield as_text(part.get("text") or part.get("refusal"))
        else:
            raise untranslatable(f"{field}[{index}]")
