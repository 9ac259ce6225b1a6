"""Reads an Anthropic Messages request."""

from typing import Any

from msgspec import Struct

from verifier.core.wire.conversation import Conversation, Tool, ToolCall, Turn
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Part
from verifier.core.wire.requests import as_text, objects, parse
from verifier.core.wire.signatures import is_signature
from verifier.core.wire.turns import attachment, conversation_of, turn, user_turns

_THINKING = ("thinking", "redacted_thinking")


class _Block(Struct):
    type: str
    text: str | None = None
    source: Any = None
    content: Any = None
    id: str = ""
    name: str | None = None
    input: Any = None
    tool_use_id: str = ""
    is_error: bool | None = None


class _Message(Struct):
    role: str
    content: str | list[_Block] | None = None


class _Tool(Struct):
    name: str = ""
    type: str | None = None
    description: str | None = None
    input_schema: Any = None


class _Request(Struct):
    messages: list[_Message]
    system: str | list[_Block] | None = None
    tools: list[_Tool] | None = None


def read_conversation(body: Json) -> Conversation:
    request = parse(body, _Request)
    turns = [turn("system", _parts(request.system, "system"))]
    for index, message in enumerate(request.messages):
        turns += _turns(message, f"messages[{index}].content")
    tools = (
        Tool(tool.name or tool.type or "", tool.description or "", as_text(tool.input_schema))
        for tool in request.tools or ()
    )
    return conversation_of(turns, tools)


def carries_signatures(body: Json) -> bool:
    return any(
        is_signature(block.get("signature"))
        or block.get("encrypted_content")
        or (block.get("type") == "redacted_thinking" and is_signature(block.get("data")))
        for message in objects(body.get("messages"))
        for block in objects(message.get("content"))
    )


def _turns(message: _Message, field: str) -> list[Turn]:
    blocks = message.content if isinstance(message.content, list) else []
    parts = _parts(message.content, field)
    if message.role == "assistant":
        calls = (
            ToolCall(block.id, block.name or "", as_text(block.input))
            for block in blocks
            if block.type.endswith("tool_use")
        )
        return [turn("assistant", parts, calls)]
    if message.role == "system":
        return [turn("system", parts)]
    results = [
        _result(block, f"{field}[{index}].content")
        for index, block in enumerate(blocks)
        if block.type == "tool_result"
    ]
    return results + user_turns(parts)


def _result(block: _Block, field: str) -> Turn:
    failure = [Part("[The tool failed.]")] if block.is_error else []
    return turn("tool", failure + _nested(block.content, field), answers=block.tool_use_id)


def _nested(content: Any, field: str) -> list[Part]:
    if isinstance(content, list):
        return _parts(parse(content, list[_Block], field), field)
    return [Part(as_text(content))]


def _parts(content: str | list[_Block] | None, field: str) -> list[Part]:
    if not isinstance(content, list):
        return [Part(content or "")]
    parts = []
    for index, block in enumerate(content):
        source = block.source if isinstance(block.source, dict) else {}
        if block.type == "text":
            parts.append(Part(block.text or ""))
        elif block.type == "image" and source.get("data"):
            parts.append(Part(image=f"data:{source.get('media_type')};base64,{source['data']}"))
        elif block.type == "image" and source.get("url"):
            parts.append(Part(image=as_text(source["url"])))
        elif block.type == "document" and source.get("type") in ("text", "content"):
            text = source.get("data") or source.get("content")
            parts += _nested(text, f"{field}[{index}].source.content")
        elif block.type in ("search_result", "compaction"):
            parts += _nested(block.content, f"{field}[{index}].content")
        elif block.type not in (*_THINKING, "tool_result") and not block.type.endswith("tool_use"):
            parts.append(attachment(block.type))
    return parts
