"""OpenAI Chat Completions, and the many servers that follow it."""

from collections.abc import Sequence, Set

from verifier.core.reasons import Reason
from verifier.core.wire.chat.assembler import ChatAssembler
from verifier.core.wire.chat.conversation import carries_signatures, read_conversation
from verifier.core.wire.chat.question import question_body
from verifier.core.wire.chat.replayer import ChatReplayer
from verifier.core.wire.chat.requirements import read_requirements
from verifier.core.wire.chat.response import read_response, read_usage
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.openai_style import OpenAIProtocol
from verifier.core.wire.protocol import Assembler, Json, Replayer
from verifier.core.wire.question import Feature, Question
from verifier.core.wire.reply import Reply, Usage
from verifier.core.wire.requests import check_fields, has_tool_outside, objects
from verifier.core.wire.requirements import Requirements

# Tool types that are safe to sample several times: the client runs them, or they only read.
_HARMLESS_TOOLS = (
    "function",
    "custom",
    "web_search",
    "browser_search",
    "retrieval",
    "openrouter:web_",
    "openrouter:datetime",
)


class ChatCompletions(OpenAIProtocol):
    name = "chat"
    title = "Chat Completions"
    path = "/chat/completions"
    content_fields = frozenset({"messages", "tools", "functions", "prediction"})

    def check(self, body: Json) -> None:
        check_fields(body, required="messages", messages=list, stream_options=dict)

    def conversation(self, body: Json) -> Conversation:
        return read_conversation(body)

    def requirements(self, body: Json) -> Requirements:
        return read_requirements(body)

    def single_call_reason(self, body: Json) -> Reason | None:
        if body.get("n") not in (None, 1):
            return Reason.SEVERAL_CHOICES
        if has_tool_outside(body, _HARMLESS_TOOLS):
            return Reason.PROVIDER_TOOLS
        if body.get("audio"):  # streamed audio is raw PCM, whatever format was asked for
            return Reason.CANNOT_STREAM
        return None

    def is_bound_to_model(self, body: Json) -> bool:
        return carries_signatures(body)

    def streaming_fields(self, body: Json, refused: Set[Feature]) -> Json:
        if Feature.STREAM_USAGE in refused:
            return {"stream": True}
        options = body.get("stream_options") or {}
        return {"stream": True, "stream_options": options | {"include_usage": True}}

    def assembler(self) -> Assembler:
        return ChatAssembler()

    def replayer(self, body: Json) -> Replayer:
        options = body.get("stream_options")
        return ChatReplayer(isinstance(options, dict) and bool(options.get("include_usage")))

    def usage(self, payloads: Sequence[Json]) -> Usage:
        reported = [p["usage"] for p in objects(list(payloads)) if p.get("usage")]
        return read_usage(reported[-1] if reported else None)

    def question_body(self, question: Question, model: str, refused: Set[Feature]) -> Json:
        return question_body(question, model, refused)

    def read(self, body: Json, prefill: str = "") -> Reply:
        return read_response(body, prefill)
