"""Reads a whole Anthropic Messages response."""

from typing import Any

from verifier.core.wire.answers import count, expects_shape, unfinished, without_prefill
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.protocol import Json
from verifier.core.wire.refusals import raise_for_error
from verifier.core.wire.reply import Finish, Reply, Usage
from verifier.core.wire.requests import as_text, objects
from verifier.core.wire.thinking import with_thinking_apart

_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "filtered",
}
_BROKEN = ("insufficient_system_resource", "abort", "error")


@expects_shape
def read_response(body: Json, prefill: str = "") -> Reply:
    raise_for_error(body)
    blocks, reason = body["content"], body.get("stop_reason")
    if not reason or reason in _BROKEN:
        raise unfinished(reason)
    calls = tuple(read_call(block) for block in blocks if block["type"] == "tool_use")
    reply = Reply(
        text=without_prefill("".join(b["text"] for b in blocks if b["type"] == "text"), prefill),
        reasoning="\n\n".join(filter(None, (block.get("thinking") for block in blocks))),
        tool_calls=calls,
        finish=_FINISHES.get(reason, "tool_calls" if calls else "stop"),
        usage=read_usage(body.get("usage")),
        refusal=reason == "refusal",
    )
    return with_thinking_apart(reply)


def read_call(block: Json) -> ToolCall:
    arguments = block.get("partial_json") or block.get("input")
    return ToolCall(as_text(block.get("id")), as_text(block["name"]), as_text(arguments))


def read_usage(usage: Any) -> Usage:
    """The top-level counts leave out the iterations that compact or advise."""
    iterations = objects(usage.get("iterations") if isinstance(usage, dict) else None)
    return max(_counts(usage), sum(map(_counts, iterations), Usage()), key=lambda u: u.total)


def _counts(usage: Any) -> Usage:
    cached = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    prompt = count(usage, "input_tokens") + cached + written
    return Usage(prompt, count(usage, "output_tokens"), cached, written)


def update_usage(usage: Json, latest: Any) -> None:
    """A stream's counts are totals so far, and a later event leaves out those it does not know."""
    if isinstance(latest, dict):
        usage |= {key: value for key, value in latest.items() if value or key not in usage}
