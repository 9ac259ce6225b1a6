"""Reads a Responses request."""

from itertools import starmap
from typing import Any

from msgspec import Struct, structs

from verifier.core.wire.conversation import Conversation, Tool, Turn
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Part
from verifier.core.wire.requests import as_text, objects, parse
from verifier.core.wire.responses.items import declared_tools, qualified, tool_call
from verifier.core.wire.signatures import is_signature
from verifier.core.wire.turns import attachment, conversation_of, turn, user_turns


class _Part(Struct):
    type: str = ""
    text: str | None = None
    refusal: str | None = None
    image_url: str | None = None


class _Message(Struct):
    role: str
    content: str | list[_Part] | None = None


class _Request(Struct):
    input: str | list[Json] | None = None
    instructions: str | None = None
    tools: list[Json] | None = None


def read_conversation(body: Json) -> Conversation:
    request = parse(body, _Request)
    turns = [Turn("system", request.instructions or "")]
    if isinstance(request.input, str):
        turns += user_turns([Part(request.input)])
    else:
        for index, item in enumerate(request.input or ()):
            _add(turns, item, f"input[{index}]")
    return conversation_of(turns, starmap(_tool, declared_tools(body)))


def carries_encrypted_items(body: Json) -> bool:
    return any(
        is_signature(
            item.get("encrypted_content") or (item.get("type") == "reasoning" and item.get("id"))
        )
        for item in objects(body.get("input"))
    )


def _add(turns: list[Turn], item: Json, field: str) -> None:
    kind = as_text(item.get("type")) or ("item_reference" if set(item) == {"id"} else "message")
    if call := tool_call(item):
        step = turns.pop() if turns[-1].role == "assistant" else Turn("assistant")
        turns.append(structs.replace(step, tool_calls=(*step.tool_calls, call)))
    elif kind.endswith("_output"):
        output = _output(item.get("output"), f"{field}.output")
        turns.append(turn("tool", output, answers=as_text(item.get("call_id"))))
    elif kind == "message":
        message = parse(item, _Message, field)
        content = message.content or ""
        parts = [Part(content)] if isinstance(content, str) else list(map(_part, content))
        if message.role == "user":
            turns += user_turns(parts)
        else:
            turns.append(turn("assistant" if message.role == "assistant" else "system", parts))
    elif kind in ("compaction", "item_reference"):
        turns.append(Turn("system", "[Earlier content that only the provider can read.]"))


def _output(output: Any, field: str) -> list[Part]:
    entries = output if isinstance(output, list) else [output]
    return [
        _part(parse(entry, _Part, f"{field}[{index}]"))
        if isinstance(entry, dict) and "type" in entry
        else Part(as_text(entry))
        for index, entry in enumerate(entries)
    ]


def _part(part: _Part) -> Part:
    if part.image_url:
        return Part(image=part.image_url)
    if part.text is None and part.refusal is None:
        return attachment(part.type)
    return Part(part.text or part.refusal or "")


def _tool(namespace: str, tool: Json) -> Tool:
    name = qualified(namespace, tool.get("name") or tool.get("type"))
    return Tool(name, as_text(tool.get("description")), as_text(tool.get("parameters")))
