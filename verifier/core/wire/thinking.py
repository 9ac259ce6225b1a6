"""Servers without a reasoning parser leave a model's thinking in its text."""

import re

from msgspec.structs import replace

from verifier.core.wire.reply import Reply

_OPENING = re.compile(r"\s*<think>")
_CLOSING = "</think>"


def with_thinking_apart(reply: Reply) -> Reply:
    """Moves a leading <think>…</think> from the text to the reasoning."""
    opening = _OPENING.match(reply.text)
    if not opening:
        return reply
    thought, closed, text = reply.text[opening.end() :].partition(_CLOSING)
    if not closed and reply.finish != "length":  # an answer that only starts with the tag
        return reply
    reasoning = "\n\n".join(filter(None, [reply.reasoning, thought.strip()]))
    return replace(reply, text=text.lstrip(), reasoning=reasoning)


def outside_thinking(text: str) -> str:
    """What is safe to read as an answer. A template may open the tag, and a cut leave it open."""
    return text.rpartition(_CLOSING)[2].partition("<think>")[0].strip()
