"""Writes a request for a provider that serves Responses."""

from collections.abc import Iterator

from verifier.core.translation.form import (
    File,
    Image,
    Message,
    Reasoning,
    Tool,
    ToolUse,
    untranslatable,
)
from verifier.core.translation.tools import offered, safe_name
from verifier.core.translation.writing import TOOL_FAILED, Draft
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Feature
from verifier.core.wire.responses.question import LOWEST_CAP


def write_request(draft: Draft) -> Json:
    request, demands = draft.request, draft.request.demands
    if request.stop:
        raise untranslatable(request.stop_field)
    items = [item for message in request.messages for item in _items(draft, message)]
    # The other protocols store nothing unless asked to; this one does.
    body: Json = {"input": items, "store": False} | draft.sampling() | draft.optional
    if draft.max_tokens is not None:
        body["max_output_tokens"] = max(draft.max_tokens, LOWEST_CAP)
    tools, forced = offered(request)
    if tools:
        body["tools"] = [_tool(draft, name, tool) for name, tool in tools.items()]
        body["tool_choice"] = (
            {"type": "function", "name": forced} if forced else demands.tool_choice
        )
        body["parallel_tool_calls"] = demands.parallel_calls
    if demands.schema is not None:
        body["text"] = {"format": {"type": "json_schema"} | draft.openai_schema()}
    elif demands.json:
        body["text"] = {"format": {"type": "json_object"}}
    if request.effort and draft.uses(Feature.EFFORT, "effort"):
        body["reasoning"] = {"effort": request.effort}
    if request.effort != "none" and draft.uses(Feature.REASONING_SUMMARY):
        body.setdefault("reasoning", {})["summary"] = "auto"
    if tools and draft.uses(Feature.REPLAYED_REASONING):
        body["include"] = ["reasoning.encrypted_content"]
    return body


def _items(draft: Draft, message: Message) -> Iterator[Json]:
    if message.role == "assistant":
        yield from _assistant(draft, message)
        return
    parts = [TOOL_FAILED, *message.parts] if message.is_error else message.parts
    content = [_part(part) for part in parts if part and isinstance(part, str | Image | File)]
    if message.role == "tool":
        output = content if message.media else Message("tool", list(parts)).text
        call_id = safe_name(message.call_id)
        yield {"type": "function_call_output", "call_id": call_id, "output": output}
    else:
        yield {"type": "message", "role": message.role, "content": content or ""}


def _assistant(draft: Draft, message: Message) -> Iterator[Json]:
    for part in message.parts:
        match part:
            case str() if part:
                text = {"type": "output_text", "text": part, "annotations": []}
                yield {"type": "message", "role": "assistant", "content": [text]}
            case ToolUse():
                call = {"type": "function_call", "call_id": safe_name(part.id), "name": part.name}
                yield call | {"arguments": part.arguments or "{}"}
            case Reasoning() if item := draft.state(part):
                if draft.uses(Feature.REPLAYED_REASONING, "reasoning"):
                    yield item


def _part(part: str | Image | File) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    if isinstance(part, Image):
        return {"type": "input_image", "image_url": part.url, "detail": part.detail or "auto"}
    if part.url.startswith("data:"):
        return {"type": "input_file", "filename": part.name, "file_data": part.url}
    return {"type": "input_file", "file_url": part.url}


def _tool(draft: Draft, name: str, tool: Tool) -> Json:
    return {
        "type": "function",
        "name": name,
        "description": tool.description,
        "parameters": tool.schema,
        "strict": draft.strict(tool.strict),  # said either way, since here it is the default
    }
