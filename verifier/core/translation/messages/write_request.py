"""Writes a request for a provider that serves Anthropic Messages."""

from collections.abc import Iterator
from itertools import groupby

from verifier.core.translation.form import File, Image, Message, Reasoning, Tool, ToolUse
from verifier.core.translation.tools import offered, safe_name
from verifier.core.translation.writing import Draft, as_reminder
from verifier.core.wire.caching import CACHE_MARK
from verifier.core.wire.codec import decode
from verifier.core.wire.messages.question import media_source
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Feature

_JSON_ONLY = "Answer with one JSON object and nothing else: no other text, and no code fence."
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_KNOWN_FIELDS = ("inference_geo", "no-log", "provider")


def write_request(draft: Draft) -> Json:
    request, demands = draft.request, draft.request.demands
    turns, system = request.messages, []
    if len(turns) > 1 and turns[0].role == "system" and not turns[0].media:
        system, turns = [turns[0].text], turns[1:]
    if demands.json and demands.schema is None:
        system.append(_JSON_ONLY)
    body: Json = {"messages": list(_messages(draft, turns)), "max_tokens": draft.max_tokens}
    body |= _sampling(draft) | {n: v for n, v in draft.optional.items() if n in _KNOWN_FIELDS}
    if any(system):
        body["system"] = "\n\n".join(system)
    tools, forced = offered(request)
    if tools:
        body["tools"] = [_tool(draft, name, tool) for name, tool in tools.items()]
        choice: Json = {"type": _CHOICES[demands.tool_choice]}
        if forced:
            choice = {"type": "tool", "name": forced}
        if not demands.parallel_calls and demands.tool_choice != "none":
            choice["disable_parallel_tool_use"] = True
        body["tool_choice"] = choice
    if request.stop:
        body["stop_sequences"] = request.stop
    if request.effort:
        body |= _thinking(draft)
    if demands.schema is not None:
        shape = {"type": "json_schema", "schema": demands.schema}
        body.setdefault("output_config", {})["format"] = shape
    # Other providers cache unasked. Writing costs more, so a lone question is left out.
    if (tools or len(turns) > 1) and draft.uses(Feature.CACHE_MARKS):
        body |= CACHE_MARK
    return body


def _thinking(draft: Draft) -> Json:
    effort = draft.request.effort
    if draft.request.demands.tool_choice == "required":  # Anthropic refuses thinking with it
        draft.dropped.add("effort")
        return {}
    if not draft.uses(Feature.EFFORT, "effort"):
        return {}
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    config = {"effort": "low" if effort == "minimal" else effort}
    return {"thinking": {"type": "adaptive"}, "output_config": config}


def _sampling(draft: Draft) -> Json:
    """Anthropic's temperature ends at 1, and it refuses one together with top_p."""
    sampling = draft.sampling()
    if not isinstance(temperature := sampling.get("temperature"), int | float):
        return sampling
    draft.dropped |= sampling.keys() - {"temperature"}
    if temperature > 1:  # which is also the default
        draft.dropped.add("temperature")
        return {}
    return {"temperature": temperature}


def _messages(draft: Draft, turns: list[Message]) -> Iterator[Json]:
    for is_assistant, group in groupby(turns, lambda message: message.role == "assistant"):
        if blocks := [block for message in group for block in _turn(draft, message)]:
            yield {"role": "assistant" if is_assistant else "user", "content": blocks}


def _turn(draft: Draft, message: Message) -> list[Json]:
    if message.role == "system":
        message = Message("user", [as_reminder(message.text), *message.media])
    blocks = list(_blocks(draft, message))
    if message.role != "tool":
        return blocks
    result = {"type": "tool_result", "tool_use_id": safe_name(message.call_id), "content": blocks}
    return [result | {"is_error": True} if message.is_error else result]


def _blocks(draft: Draft, message: Message) -> Iterator[Json]:
    for part in message.parts:
        match part:
            case str() if part.strip():  # Anthropic refuses a blank block
                yield {"type": "text", "text": part}
            case Image():
                yield {"type": "image", "source": media_source(part.url)}
            case File():
                yield {"type": "document", "source": media_source(part.url), "title": part.name}
            case Reasoning() if block := draft.state(part):  # only with its own signature
                yield block
            case ToolUse():
                call = {"type": "tool_use", "id": safe_name(part.id), "name": part.name}
                yield call | {"input": _input(part.arguments)}


def _input(arguments: str) -> Json:
    try:
        value = decode(arguments or "{}")
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"invalid_arguments": arguments}


def _tool(draft: Draft, name: str, tool: Tool) -> Json:
    schema = {"type": "object"} | tool.schema
    written: Json = {"name": name, "description": tool.description, "input_schema": schema}
    return written | {"strict": True} if draft.strict(tool.strict) else written
