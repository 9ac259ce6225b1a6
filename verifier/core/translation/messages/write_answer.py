"""Writes an answer for an Anthropic Messages client."""

from verifier.core.translation.answers import AnswerWriter, Block, new_id
from verifier.core.translation.seals import EMPTY_SEAL
from verifier.core.wire.protocol import Json
from verifier.core.wire.reply import Reply, Usage

_STOP_REASONS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}
_DELTAS = {
    "text": ("text_delta", "text"),
    "refusal": ("text_delta", "text"),
    "reasoning": ("thinking_delta", "thinking"),
    "call": ("input_json_delta", "partial_json"),
}


class MessagesWriter(AnswerWriter):
    def keep_alive(self) -> None:
        self._event("ping")

    def _start(self) -> None:
        message: Json = {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": _counts(Usage()),  # other protocols count only at the end
        }
        self._event("message_start", message=message)

    def _begin(self, block: Block) -> None:
        opening: Json = {"type": "text", "text": ""}
        if block.kind == "call":
            name = self._tool(block).name
            opening = {"type": "tool_use", "id": block.id, "name": name, "input": {}}
        elif block.kind == "reasoning" and block.pieces:
            opening = {"type": "thinking", "thinking": "", "signature": ""}
        elif block.kind == "reasoning":
            opening = {"type": "redacted_thinking", "data": block.seal}
        self._event("content_block_start", index=block.index, content_block=opening)

    def _grow(self, block: Block, piece: str) -> None:
        kind, field = _DELTAS[block.kind]
        self._event("content_block_delta", index=block.index, delta={"type": kind, field: piece})

    def _close(self, block: Block, *, cut: bool) -> None:
        if block.kind == "reasoning" and block.pieces:
            delta = {"type": "signature_delta", "signature": block.seal or EMPTY_SEAL}
            self._event("content_block_delta", index=block.index, delta=delta)
        self._event("content_block_stop", index=block.index)

    def _end(self, reply: Reply, reasoning_tokens: int) -> None:
        reason = "refusal" if reply.declined else _STOP_REASONS[reply.finish]
        delta = {"stop_reason": reason, "stop_sequence": None}
        self._event("message_delta", delta=delta, usage=_counts(reply.usage))
        self._event("message_stop")


def _counts(usage: Usage) -> Json:
    return {
        "input_tokens": max(usage.input - usage.cached - usage.cache_write, 0),
        "cache_creation_input_tokens": usage.cache_write,
        "cache_read_input_tokens": usage.cached,
        "output_tokens": usage.output,
    }
