"""Reads an Anthropic Messages client's request."""

from collections.abc import Iterator
from typing import Any

from verifier.core.translation import reading
from verifier.core.translation.form import (
    File,
    Image,
    Message,
    Part,
    Request,
    ToolUse,
    untranslatable,
)
from verifier.core.translation.tools import drop_hosted, function_tool, offer, provider_name
from verifier.core.wire.messages.requirements import declared_tools
from verifier.core.wire.protocol import Json
from verifier.core.wire.requests import as_text, objects
from verifier.core.wire.requirements import member

_UNTRANSLATABLE = ("container", "mcp_servers", "thread", "resumption", "compaction")
_READ = (
    *_UNTRANSLATABLE,
    "max_tokens",
    "messages",
    "output_config",
    "output_format",
    "stop_sequences",
    "system",
    "thinking",
    "tool_choice",
    "tools",
)
# Claude Code's note to Anthropic changes between requests, which would defeat a prefix cache.
_BILLING_NOTE = "x-anthropic-billing-header"
_EFFORT_BY_BUDGET = ((16_000, "high"), (4_000, "medium"), (0, "low"))


def read_request(body: Json, request: Request) -> None:
    reading.refuse_any(body, *_UNTRANSLATABLE)
    reading.read_shared_fields(request, body, _READ)
    reading.drop_others(request, body, "output_config", ("effort", "format"))
    system = list(_parts(request, body.get("system"), "system"))
    if system and isinstance(note := system[0], str) and note.startswith(_BILLING_NOTE):
        system[0] = note.partition("\n")[2]
        request.dropped.add(_BILLING_NOTE)
    request.add(Message("system", list(filter(None, system))))
    for index, message in enumerate(body["messages"]):
        _add_message(request, message, f"messages[{index}]")
    hosted = {}
    for index, tool in enumerate(declared_tools(body)):
        if (tool.get("type") or "custom") == "custom":
            offer(request, function_tool(tool, tool.get("input_schema")))
        else:
            hosted[f"tools[{index}]"] = tool["type"]
    drop_hosted(request, hosted, body.get("tool_choice"))
    request.schema_options = {"strict": True}
    request.max_tokens = reading.token_cap(body, "max_tokens")
    request.stop, request.stop_field = body.get("stop_sequences") or [], "stop_sequences"
    request.effort = _effort(body)


def _effort(body: Json) -> str:
    if member(body, "thinking", "type") == "disabled":
        return "none"
    if effort := member(body, "output_config", "effort"):
        return as_text(effort)
    budget = member(body, "thinking", "budget_tokens") or 0
    return next((name for least, name in _EFFORT_BY_BUDGET if budget > least), "")


def _add_message(request: Request, message: Json, field: str) -> None:
    if message["role"] not in ("user", "assistant", "system"):
        raise untranslatable(f"{field}.role")
    for index, block in enumerate(objects(message["content"])):
        if block["type"] == "tool_result":
            parts = _parts(request, block.get("content"), f"{field}.content[{index}].content")
            call_id = as_text(block["tool_use_id"])
            request.add(Message("tool", list(parts), call_id, bool(block.get("is_error"))))
    parts = _parts(request, message["content"], f"{field}.content")
    request.add(Message(message["role"], list(parts)))


def _parts(request: Request, content: Any, field: str) -> Iterator[Part]:
    if isinstance(content, str):
        yield content
        return
    for index, block in enumerate(content or ()):
        if block.get("cache_control"):
            request.dropped.add("cache_control")
        yield from _block(request, block, f"{field}[{index}]")


def _block(request: Request, block: Json, field: str) -> Iterator[Part]:
    match block["type"]:
        case "text":
            yield as_text(block["text"])
        case "image":
            yield Image(_url(block["source"], field))
        case "document" if block["source"]["type"] in ("text", "content"):
            yield "\n".join(
                as_text(block[name]) for name in ("title", "context") if block.get(name)
            )
            yield from _parts(
                request, block["source"].get("data") or block["source"]["content"], field
            )
        case "document":
            yield File(_url(block["source"], field), block.get("title") or "document.pdf", field)
        case "search_result" | "compaction":
            yield "\n".join(as_text(block[name]) for name in ("title", "source") if block.get(name))
            yield from _parts(request, block.get("content"), field)
        case "thinking" | "redacted_thinking":
            signature = block.get("signature") or block.get("data")
            yield reading.reasoning(request, as_text(block.get("thinking")), signature, "signature")
        case "tool_use":
            yield ToolUse(
                as_text(block["id"]), provider_name(block["name"]), as_text(block["input"])
            )
        case "tool_reference":
            yield f"The tool {provider_name(block['tool_name'])} can now be called."
        case "tool_result" | "tool_addition" | "tool_removal":
            pass  # read elsewhere
        case kind if kind.endswith(("_tool_use", "_tool_result")) or kind == "fallback":
            request.dropped.add(kind)  # what a provider did in an earlier turn
        case _:
            raise untranslatable(field)


def _url(source: Json, field: str) -> str:
    if source["type"] == "base64":
        return f"data:{source['media_type']};base64,{source['data']}"
    if source["type"] != "url":
        raise untranslatable(f"{field}.source")
    return as_text(source["url"])
