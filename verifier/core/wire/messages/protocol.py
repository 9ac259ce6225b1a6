"""Anthropic Messages."""

from collections.abc import Sequence, Set

from verifier.core.errors import LavError
from verifier.core.reasons import Reason
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.messages.assembler import MessagesAssembler
from verifier.core.wire.messages.conversation import carries_signatures, read_conversation
from verifier.core.wire.messages.question import question_body
from verifier.core.wire.messages.replayer import MessagesReplayer, error_body
from verifier.core.wire.messages.requirements import CLIENT_TOOLS, read_requirements
from verifier.core.wire.messages.response import read_response, read_usage, update_usage
from verifier.core.wire.protocol import Assembler, Json, Protocol, Replayer
from verifier.core.wire.question import Feature, Question
from verifier.core.wire.reply import Reply, Usage
from verifier.core.wire.requests import check_fields, has_tool_outside, objects
from verifier.core.wire.requirements import Requirements

VERSION = "2023-06-01"

_READING_TOOLS = ("web_search_", "web_fetch_", "tool_search_", "advisor_", "wait_")


class Messages(Protocol):
    name = "messages"
    title = "Anthropic Messages"
    path = "/messages"
    content_fields = frozenset({"messages", "system", "tools"})

    def check(self, body: Json) -> None:
        check_fields(body, required="messages", messages=list, system=(str, list))

    def conversation(self, body: Json) -> Conversation:
        return read_conversation(body)

    def requirements(self, body: Json) -> Requirements:
        return read_requirements(body)

    def single_call_reason(self, body: Json) -> Reason | None:
        if body.get("mcp_servers") or has_tool_outside(body, CLIENT_TOOLS + _READING_TOOLS):
            return Reason.PROVIDER_TOOLS
        return Reason.PROVIDER_STATE if body.get("container") else None

    def is_bound_to_model(self, body: Json) -> bool:
        return carries_signatures(body)

    def streaming_fields(self, body: Json, refused: Set[Feature]) -> Json:
        return {"stream": True}

    def assembler(self) -> Assembler:
        return MessagesAssembler()

    def replayer(self, body: Json) -> Replayer:
        return MessagesReplayer()

    def usage(self, payloads: Sequence[Json]) -> Usage:
        usage: Json = {}
        for payload in objects(list(payloads)):
            message = payload.get("message")
            update_usage(usage, (message if isinstance(message, dict) else payload).get("usage"))
        return read_usage(usage)

    def error_body(self, error: LavError) -> Json:
        return error_body(error)

    def headers(self, key: str) -> dict[str, str]:
        # Anthropic reads the first; several compatible providers read only the second.
        credentials = {"x-api-key": key, "authorization": f"Bearer {key}"} if key else {}
        return {"anthropic-version": VERSION} | credentials

    def question_body(self, question: Question, model: str, refused: Set[Feature]) -> Json:
        return question_body(question, model, refused)

    def read(self, body: Json, prefill: str = "") -> Reply:
        return read_response(body, prefill)
