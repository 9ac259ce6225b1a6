"""Writes a request for a provider that serves Chat Completions."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from verifier.core.translation.form import (
    File,
    Image,
    Message,
    Part,
    Reasoning,
    Tool,
    ToolUse,
    untranslatable,
)
from verifier.core.translation.tools import offered
from verifier.core.translation.writing import TOOL_FAILED, Draft, as_reminder
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Feature
from verifier.core.wire.requirements import member

_USUAL_FIELD = "reasoning_content"
_MEDIA_FOLLOWS = "[The tool's attachments follow in the next message.]"


def write_request(draft: Draft) -> Json:
    request, demands = draft.request, draft.request.demands
    body: Json = {"messages": list(_messages(draft))} | draft.sampling() | draft.optional
    if draft.max_tokens is not None:
        cap = "max_tokens" if draft.uses(Feature.MAX_TOKENS) else "max_completion_tokens"
        body[cap] = draft.max_tokens
    tools, forced = offered(request)
    if tools:
        body["tools"] = [_tool(draft, name, tool) for name, tool in tools.items()]
        if forced:
            body["tool_choice"] = {"type": "function", "function": {"name": forced}}
        elif demands.tool_choice != "auto":
            body["tool_choice"] = demands.tool_choice
        # Said either way, since llama.cpp's default is the opposite of OpenAI's.
        if draft.uses(Feature.PARALLEL_CALLS, "parallel_tool_calls"):
            body["parallel_tool_calls"] = demands.parallel_calls
    if demands.schema is not None:
        body["response_format"] = {"type": "json_schema", "json_schema": draft.openai_schema()}
    elif demands.json:
        body["response_format"] = {"type": "json_object"}
    if request.stop:
        body["stop"] = request.stop
    if request.effort and draft.uses(Feature.EFFORT, "effort"):
        body["reasoning_effort"] = request.effort
    return body


def _messages(draft: Draft) -> Iterator[Json]:
    """Many chat templates refuse two user turns in a row, so those are joined."""
    for is_user, group in groupby(_turns(draft), lambda message: message.role == "user"):
        if is_user:
            yield {"role": "user", "content": _content([p for turn in group for p in turn.parts])}
            continue
        for message in group:
            if message.role == "assistant":
                yield _assistant(draft, message)
            elif message.role == "system":
                yield {"role": "system", "content": _content(message.parts)}
            else:
                yield _result(message)


def _turns(draft: Draft) -> Iterator[Message]:
    """A tool's message holds only text, so its images follow the last result, as the user's."""
    attached: list[Part] = []
    for index, message in enumerate(draft.request.messages):
        if message.role == "tool" and message.media:
            attached += [f"Attached media from tool result {message.call_id}:", *message.media]
        elif message.role != "tool" and attached:
            yield Message("user", attached)
            attached = []
        if message.role == "system" and index and not draft.uses(Feature.LATE_SYSTEM):
            message = Message("user", [as_reminder(message.text), *message.media])
        yield message
    if attached:
        yield Message("user", attached)


def _result(message: Message) -> Json:
    text = message.text or (_MEDIA_FOLLOWS if message.media else "")
    content = f"{TOOL_FAILED}\n{text}" if message.is_error else text
    return {"role": "tool", "tool_call_id": message.call_id, "content": content}


def _assistant(draft: Draft, message: Message) -> Json:
    thoughts = [part for part in message.parts if isinstance(part, Reasoning)]
    states = [draft.state(thought) for thought in thoughts]
    state = {name: value for each in states for name, value in each.items()}
    calls = [_call(part, state) for part in message.parts if isinstance(part, ToolUse)]
    written: Json = {"role": "assistant", "content": message.text or (None if calls else "")}
    if calls:
        written["tool_calls"] = calls
    text = "".join(thought.text for thought in thoughts)
    if text and draft.uses(Feature.REPLAYED_REASONING, "reasoning"):
        written["reasoning" if state.get("field") == "reasoning" else _USUAL_FIELD] = text
    elif calls and not draft.uses(Feature.CALLS_WITHOUT_REASONING):
        written[_USUAL_FIELD] = ""
    if details := state.get("details"):
        written["reasoning_details"] = details
    return written


def _call(call: ToolUse, state: Json) -> Json:
    function = {"name": call.name, "arguments": call.arguments or "{}"}
    written = {"id": call.id, "type": "function", "function": function}
    extra = member(state, f"call {call.id}")
    return written | {"extra_content": extra} if extra else written


def _content(parts: Sequence[Part]) -> str | list[Json]:
    if all(isinstance(part, str) for part in parts):  # text-only servers take nothing but a string
        return Message("user", list(parts)).text
    return [_part(part) for part in parts if part and isinstance(part, str | Image | File)]


def _part(part: str | Image | File) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if isinstance(part, Image):
        detail = {"detail": part.detail} if part.detail in ("low", "high") else {}
        return {"type": "image_url", "image_url": {"url": part.url} | detail}
    if not part.url.startswith("data:"):
        raise untranslatable(part.field)
    return {"type": "file", "file": {"filename": part.name, "file_data": part.url}}


def _tool(draft: Draft, name: str, tool: Tool) -> Json:
    function: Json = {"name": name, "description": tool.description, "parameters": tool.schema}
    if draft.strict(tool.strict):
        function["strict"] = True
    return {"type": "function", "function": function}
