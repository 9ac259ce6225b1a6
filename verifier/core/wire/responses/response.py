"""Reads a whole Responses response."""

from typing import Any

from verifier.core.wire.answers import count, expects_shape, read_tokens, unfinished
from verifier.core.wire.protocol import Json
from verifier.core.wire.refusals import raise_for_error
from verifier.core.wire.reply import Finish, Reply, Usage
from verifier.core.wire.responses.items import tool_call
from verifier.core.wire.thinking import with_thinking_apart

_CUTS: dict[str, Finish] = {
    "max_output_tokens": "length",
    "max_tokens": "length",
    "content_filter": "filtered",
}


@expects_shape
def read_response(body: Json, *, tokens: bool = True) -> Reply:
    raise_for_error(body)
    items = body["output"]
    calls = tuple(filter(None, map(tool_call, items)))
    messages = [item["content"] for item in items if item["type"] == "message"]
    thoughts = [
        part["text"]
        for item in items
        if item["type"] == "reasoning"
        for part in item.get("content") or item.get("summary") or ()
    ]
    logprobs = (entry for parts in messages for p in parts for entry in p.get("logprobs") or ())
    reply = Reply(
        text="\n\n".join(
            "".join(part.get("text") or part.get("refusal") or "" for part in parts)
            for parts in messages
        ),
        reasoning="\n\n".join(thoughts),
        tool_calls=calls,
        finish=_cut(body) or ("tool_calls" if calls else "stop"),
        usage=read_usage(body.get("usage")),
        tokens=read_tokens(logprobs) if tokens else (),
        refusal=any(part.get("refusal") for parts in messages for part in parts),
    )
    return with_thinking_apart(reply)


def read_usage(usage: Any) -> Usage:
    cached = count(usage, "input_tokens_details", "cached_tokens")
    written = count(usage, "input_tokens_details", "cache_write_tokens")
    return Usage(count(usage, "input_tokens"), count(usage, "output_tokens"), cached, written)


def _cut(body: Json) -> Finish | None:
    status = body.get("status") or "completed"
    if status == "completed":
        return None
    reason = (body.get("incomplete_details") or {}).get("reason") or "max_output_tokens"
    if status == "incomplete" and reason in _CUTS:
        return _CUTS[reason]
    raise unfinished(reason if status == "incomplete" else status)
