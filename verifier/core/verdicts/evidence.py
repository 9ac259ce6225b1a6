"""What a verdict shows of each candidate, and of what the request demands of it."""

from collections.abc import Sequence
from typing import Protocol

from verifier.core.verdicts.markup import disarm, message
from verifier.core.verdicts.tokens import shorten
from verifier.core.wire.codec import encode
from verifier.core.wire.conversation import Tool
from verifier.core.wire.reply import Reply
from verifier.core.wire.requirements import Requirements
from verifier.core.wire.thinking import with_thinking_apart

#: For one schema. It comes after the cached part of a prompt, so each verdict pays it in full.
SCHEMA_TOKENS = 1500


class Evidence(Protocol):
    """Candidates that are not replies, such as whole attempts. They can be shortened to fit."""

    @property
    def role(self) -> str:
        """The verifier's system prompt, for any number of candidates."""

    def text(self, candidate: int, tokens: int) -> str:
        """The candidate within so many tokens, already disarmed."""


def candidate_text(reply: Reply) -> str:
    text = message(with_thinking_apart(reply).text, reply.tool_calls) or "[An empty reply.]"
    if reply.refusal:
        text += "\n[The provider marked this reply as the model's refusal.]"
    elif reply.finish == "filtered":
        text += "\n[The provider's content filter stopped the reply here.]"
    elif reply.finish == "length":
        text += "\n[The reply reached its token limit here.]"
    return text


def called_schemas(tools: Sequence[Tool], replies: Sequence[Reply]) -> str:
    """The parameters of the tools that these replies call. The context only sums tools up."""
    called = {call.name for reply in replies for call in reply.tool_calls}
    return "\n".join(
        disarm(f"{tool.name}: {shorten(tool.parameters, SCHEMA_TOKENS)}")
        for tool in tools
        if tool.name in called and tool.parameters
    )


def demands(requirements: Requirements) -> str:
    """The request's response format and tool choice, in words."""
    lines = []
    if requirements.tool_choice == "required":
        lines.append("The reply must call a tool.")
    elif requirements.tool_choice == "none" and requirements.tools:
        lines.append("The reply must not call a tool.")
    if requirements.allowed_tools:
        lines.append(f"It may call only: {', '.join(requirements.allowed_tools)}.")
    if requirements.tools and not requirements.parallel_calls:
        lines.append("It may make one tool call at most.")
    if requirements.json:
        lines.append("An answer in text must be valid JSON and nothing else.")
    if requirements.schema is not None:
        schema = shorten(encode(requirements.schema).decode(), SCHEMA_TOKENS)
        lines.append(f"That JSON must fit this schema: {schema}")
    return disarm("\n".join(lines))
