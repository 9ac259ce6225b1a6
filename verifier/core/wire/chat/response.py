"""Reads a whole Chat Completions response."""

from typing import Any

from verifier.core.wire.answers import (
    count,
    expects_shape,
    read_tokens,
    unfinished,
    without_prefill,
)
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.protocol import Json
from verifier.core.wire.refusals import raise_for_error
from verifier.core.wire.reply import Finish, Reply, Usage
from verifier.core.wire.requests import as_text
from verifier.core.wire.thinking import with_thinking_apart

_FINISHES: dict[str, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "filtered",
    "sensitive": "filtered",
}
_BROKEN = ("insufficient_system_resource", "abort", "error", "malformed")


@expects_shape
def read_response(body: Json, prefill: str = "", *, tokens: bool = True) -> Reply:
    raise_for_error(body)
    choice = body["choices"][0]
    raise_for_error(choice)
    reason = choice.get("finish_reason")
    if not reason or any(word in reason.lower() for word in _BROKEN):
        raise unfinished(reason)
    message = choice["message"]
    calls = tuple(map(read_call, tool_calls(message)))
    logprobs = (choice.get("logprobs") if tokens else None) or {}
    reply = Reply(
        text=without_prefill(text_of(message), prefill),
        reasoning=reasoning_of(message),
        tool_calls=calls,
        finish=_FINISHES.get(reason.lower(), "tool_calls" if calls else "stop"),
        usage=read_usage(body.get("usage")),
        tokens=read_tokens(logprobs.get("reasoning_content"))
        + read_tokens(logprobs.get("content")),
        refusal=bool(refusal_of(message)),
    )
    return with_thinking_apart(reply)


def read_usage(usage: Any) -> Usage:
    prompt, completion = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
    cached = count(usage, "prompt_tokens_details", "cached_tokens")
    written = count(usage, "prompt_tokens_details", "cache_write_tokens")
    # Gemini and xAI count reasoning in the total alone.
    output = max(completion, count(usage, "total_tokens") - prompt) if prompt else completion
    return Usage(prompt, output, cached or count(usage, "prompt_cache_hit_tokens"), written)


def text_of(message: Json) -> str:
    """The text of a message, or of a delta."""
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part.get("text", "") for part in content)
    return content or refusal_of(message)


def refusal_of(message: Json) -> str:
    if isinstance(content := message.get("content"), list):
        return "".join(part.get("refusal") or "" for part in content)
    return as_text(message.get("refusal") or "")


def reasoning_of(message: Json) -> str:
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    if isinstance(reasoning, str):
        return reasoning
    if details := message.get("reasoning_details"):
        return "".join(entry.get("text") or entry.get("summary") or "" for entry in details)
    if isinstance(content := message.get("content"), list):  # Mistral
        return "".join(text_of({"content": part.get("thinking")}) for part in content)
    return ""


def tool_calls(message: Json) -> list[Json]:
    if legacy := message.get("function_call"):
        return [{"function": legacy}]
    return message.get("tool_calls") or []


def name_and_arguments(call: Json) -> tuple[str, str]:
    called = call.get("function") or call.get("custom") or {}
    return as_text(called.get("name")), as_text(called.get("arguments", called.get("input")))


def read_call(call: Json) -> ToolCall:
    return ToolCall(as_text(call.get("id")), *name_and_arguments(call))
