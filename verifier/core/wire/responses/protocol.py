"""OpenAI Responses."""

from collections.abc import Sequence, Set

from verifier.core.reasons import Reason
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.openai_style import OpenAIProtocol
from verifier.core.wire.protocol import Assembler, Json, Replayer
from verifier.core.wire.question import Feature, Question
from verifier.core.wire.reply import Reply, Usage
from verifier.core.wire.requests import check_fields, has_tool_outside, objects
from verifier.core.wire.requirements import Requirements
from verifier.core.wire.responses.assembler import ResponsesAssembler
from verifier.core.wire.responses.conversation import carries_encrypted_items, read_conversation
from verifier.core.wire.responses.question import question_body
from verifier.core.wire.responses.replayer import ResponsesReplayer
from verifier.core.wire.responses.requirements import read_requirements
from verifier.core.wire.responses.response import read_response, read_usage

_CLIENT_TOOLS = (
    "function",
    "custom",
    "namespace",
    "computer",
    "local_shell",
    "shell",
    "apply_patch",
)
_READING_TOOLS = ("web_search", "file_search", "tool_search", "x_search", "video_read", "clock")
# The provider holds part of the conversation, so a verifier could not see it.
_STATE_FIELDS = ("conversation", "previous_response_id", "prompt")


class Responses(OpenAIProtocol):
    name = "responses"
    title = "OpenAI Responses"
    path = "/responses"
    content_fields = frozenset({"input", "instructions", "tools", "prompt"})

    def check(self, body: Json) -> None:
        required = "" if any(map(body.get, _STATE_FIELDS)) else "input"
        check_fields(body, required=required, input=(str, list))

    def conversation(self, body: Json) -> Conversation:
        return read_conversation(body)

    def requirements(self, body: Json) -> Requirements:
        return read_requirements(body)

    def single_call_reason(self, body: Json) -> Reason | None:
        if body.get("background"):
            return Reason.BACKGROUND
        if any(map(body.get, _STATE_FIELDS)):
            return Reason.PROVIDER_STATE
        if any(map(_acts_at_provider, (body, *objects(body.get("input"))))):
            return Reason.PROVIDER_TOOLS
        return None

    def is_bound_to_model(self, body: Json) -> bool:
        return carries_encrypted_items(body)

    def streaming_fields(self, body: Json, refused: Set[Feature]) -> Json:
        return {"stream": True}

    def assembler(self) -> Assembler:
        return ResponsesAssembler()

    def replayer(self, body: Json) -> Replayer:
        return ResponsesReplayer(body.get("model"), stored=body.get("store") is not False)

    def usage(self, payloads: Sequence[Json]) -> Usage:
        responses = [payload.get("response", payload) for payload in objects(list(payloads))]
        reported = [response["usage"] for response in objects(responses) if response.get("usage")]
        return read_usage(reported[-1] if reported else None)

    def question_body(self, question: Question, model: str, refused: Set[Feature]) -> Json:
        return question_body(question, model, refused)

    def read(self, body: Json, prefill: str = "") -> Reply:
        return read_response(body)


def _acts_at_provider(holder: Json) -> bool:
    """Tools are declared on the request, or on an input item that adds them later."""
    if "tools" not in holder:
        return False
    shells = (tool for tool in objects(holder["tools"]) if tool.get("type") == "shell")
    places = objects([shell.get("environment") for shell in shells])
    return has_tool_outside(holder, _CLIENT_TOOLS + _READING_TOOLS) or any(
        place.get("type") != "local" for place in places
    )
