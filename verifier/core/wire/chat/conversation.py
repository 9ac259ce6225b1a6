"""Reads a Chat Completions request."""

from typing import Any

from msgspec import Struct

from verifier.core.wire.conversation import Conversation, Tool, ToolCall, Turn
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Part
from verifier.core.wire.requests import as_text, objects, parse
from verifier.core.wire.signatures import is_signature
from verifier.core.wire.turns import attachment, conversation_of, turn, user_turns


class _Image(Struct):
    url: str = ""


class _Part(Struct):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None
    image_url: _Image | str | None = None


class _Function(Struct):
    """A function or a custom tool, as it is declared or as it is called."""

    name: str | None = None
    description: str | None = None
    parameters: Any = None
    arguments: Any = None
    input: Any = None


class _Tool(Struct):
    id: str | int | None = None
    type: str | None = None
    function: _Function | None = None
    custom: _Function | None = None


class _Message(Struct):
    role: str
    content: str | list[_Part | str] | None = None
    refusal: str | None = None
    tool_calls: list[_Tool] | None = None
    function_call: _Function | None = None
    tool_call_id: str | int | None = None


class _Request(Struct):
    messages: list[_Message]
    tools: list[_Tool] | None = None
    functions: list[_Function] | None = None


def read_conversation(body: Json) -> Conversation:
    request = parse(body, _Request)
    declared = [t.function or t.custom or _Function(t.type) for t in request.tools or ()]
    tools = (
        Tool(tool.name or "", tool.description or "", as_text(tool.parameters))
        for tool in declared + (request.functions or [])
    )
    return conversation_of([t for message in request.messages for t in _turns(message)], tools)


def carries_signatures(body: Json) -> bool:
    for message in objects(body.get("messages")):
        details = objects(message.get("reasoning_details"))
        calls = objects(message.get("tool_calls"))
        if (
            message.get("thinking_blocks")
            or any(is_signature(each.get("signature") or each.get("data")) for each in details)
            or any(entry.get("extra_content") for entry in (message, *calls))
        ):
            return True
    return False


def _turns(message: _Message) -> list[Turn]:
    content = message.content or message.refusal or []
    parts = [Part(content)] if isinstance(content, str) else [_part(part) for part in content]
    match message.role:
        case "system" | "developer":
            return [turn("system", parts)]
        case "assistant":
            calls = message.tool_calls or [_Tool(function=message.function_call)]
            return [turn("assistant", parts, filter(None, map(_call, calls)))]
        case "tool" | "function":
            return [turn("tool", parts, answers=as_text(message.tool_call_id))]
    return user_turns(parts)


def _part(part: _Part | str) -> Part:
    if isinstance(part, str):
        return Part(part)
    if image := part.image_url:
        return Part(image=image if isinstance(image, str) else image.url)
    if part.type in ("text", "refusal", "thinking") or part.text:
        return Part(part.text or part.refusal or "")
    return attachment(part.type)


def _call(call: _Tool) -> ToolCall | None:
    called = call.function or call.custom
    if called is None:
        return None
    arguments = called.input if called.arguments is None else called.arguments
    return ToolCall(as_text(call.id), called.name or "", as_text(arguments))


def chat_message(turn: Turn) -> Json:
    message: Json = {"role": turn.role, "content": turn.text}
    if turn.images:
        images = [{"type": "image_url", "image_url": {"url": url}} for url in turn.images]
        message["content"] = [{"type": "text", "text": turn.text}, *images]
    if turn.tool_calls:
        message["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in turn.tool_calls
        ]
    if turn.tool_call_id:
        message["tool_call_id"] = turn.tool_call_id
    return message
