"""Reads a Chat Completions client's request."""

from collections.abc import Iterator
from typing import Any

from verifier.core.translation import reading
from verifier.core.translation.form import (
    Image,
    Message,
    Part,
    Reasoning,
    Request,
    ToolUse,
    untranslatable,
)
from verifier.core.translation.tools import (
    as_arguments,
    custom_tool,
    drop_hosted,
    function_tool,
    offer,
    provider_name,
)
from verifier.core.wire.chat.response import read_call, reasoning_of
from verifier.core.wire.conversation import Role
from verifier.core.wire.protocol import Json
from verifier.core.wire.requests import as_text
from verifier.core.wire.requirements import member

_CAPS = ("max_completion_tokens", "max_tokens")
_UNTRANSLATABLE = ("audio", "functions", "logprobs")
_READ = (
    *_CAPS,
    *_UNTRANSLATABLE,
    "messages",
    "n",
    "parallel_tool_calls",
    "reasoning_effort",
    "response_format",
    "stop",
    "tool_choice",
    "tools",
)
_ROLES: dict[str, Role] = {"system": "system", "developer": "system", "user": "user"}


def read_request(body: Json, request: Request) -> None:
    reading.refuse_any(body, *_UNTRANSLATABLE)
    if body.get("web_search_options") is not None:
        raise untranslatable("web_search_options")
    if body.get("n") not in (None, 1):
        raise untranslatable("n")
    reading.read_shared_fields(request, body, _READ)
    for index, message in enumerate(body["messages"]):
        request.add(_message(request, message, f"messages[{index}]"))
    hosted = {}
    for index, tool in enumerate(body.get("tools") or ()):
        if function := tool.get("function"):
            offer(request, function_tool(function, function.get("parameters")))
        elif tool.get("custom"):
            offer(request, custom_tool(tool["custom"]))
        else:
            hosted[f"tools[{index}]"] = tool["type"]
    drop_hosted(request, hosted, body.get("tool_choice"))
    request.schema_options = reading.schema_options(member(body, "response_format", "json_schema"))
    request.max_tokens = reading.token_cap(body, *_CAPS)
    stop = body.get("stop") or []
    request.stop = [stop] if isinstance(stop, str) else stop
    request.effort = as_text(body.get("reasoning_effort"))


def _message(request: Request, message: Json, field: str) -> Message:
    parts = list(_parts(message.get("content") or message.get("refusal"), f"{field}.content"))
    if message.get("name") and message["role"] != "tool":
        request.dropped.add("messages.name")
    if message["role"] == "tool":
        return Message("tool", parts, as_text(message["tool_call_id"]))
    if message["role"] in _ROLES:
        return Message(_ROLES[message["role"]], parts)
    if message["role"] != "assistant" or message.get("function_call"):
        raise untranslatable(field)
    thoughts = [Reasoning(text)] if (text := reasoning_of(message)) else []
    for detail in message.get("reasoning_details") or ():
        signature = detail.get("data") or detail.get("signature")
        thoughts.append(reading.reasoning(request, "", signature, "messages.reasoning_details"))
    return Message("assistant", [*thoughts, *parts, *map(_call, message.get("tool_calls") or ())])


def _parts(content: Any, field: str) -> Iterator[Part]:
    for index, part in enumerate([content] if isinstance(content, str) else content or ()):
        if isinstance(part, str):
            yield part
        elif isinstance(image := part.get("image_url"), str):
            yield Image(image)
        elif image:
            yield Image(image["url"], image.get("detail") or "")
        elif part.get("file"):
            yield reading.openai_file(part["file"], f"{field}[{index}]")
        elif (kind := part.get("type", "text")) in ("text", "refusal"):
            yield as_text(part[kind])
        elif kind != "thinking":
            raise untranslatable(f"{field}[{index}]")


def _call(sent: Json) -> ToolUse:
    call = read_call(sent)
    arguments = as_arguments(call.arguments) if sent.get("custom") else call.arguments
    return ToolUse(call.id, provider_name(call.name), arguments)
