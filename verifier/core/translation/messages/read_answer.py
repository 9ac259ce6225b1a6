"""Reads an Anthropic Messages provider's answer."""

from collections.abc import Iterable

from verifier.core.translation.answers import AnswerReader, AnswerWriter, Block
from verifier.core.wire.answers import count
from verifier.core.wire.merging import joined
from verifier.core.wire.messages.assembler import MessagesAssembler
from verifier.core.wire.protocol import Delta, Json
from verifier.core.wire.requests import as_text


class MessagesReader(AnswerReader, MessagesAssembler):
    def __init__(self, writer: AnswerWriter) -> None:
        super().__init__(writer)
        self._calls: dict[int, Block] = {}

    def as_events(self, body: Json) -> Iterable[Json]:
        yield {"type": "message_start", "message": body | {"content": []}}
        for index, block in enumerate(body["content"]):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_stop"}

    def finish(self) -> None:
        thinking = count(self._usage, "output_tokens_details", "thinking_tokens")
        self.writer.end(self.reply(), thinking)

    def _add(self, payload: Json) -> Delta | None:
        kind, index = payload["type"], payload.get("index", -1)
        delta = super()._add(payload)
        if kind == "content_block_delta" and delta:
            self.writer.write("reasoning", delta.reasoning)
            self.writer.write("text", delta.text)
            if index in self._calls:
                self.writer.grow(self._calls[index], delta.call)
        elif kind == "message_start":
            self.writer.start(self._message.get("model"))
        elif kind == "content_block_start":
            self._begin(index, self._blocks[index])
        elif kind == "content_block_stop" and index in self._blocks:
            self._stop(index, self._blocks[index])
        return delta

    def _begin(self, index: int, block: Json) -> None:
        self.writer.start()
        self.writer.write("reasoning", as_text(block.get("thinking")))
        self.writer.write("text", as_text(block.get("text")))
        if block["type"] == "tool_use":
            self._calls[index] = self.writer.call(as_text(block.get("id")), block["name"])

    def _stop(self, index: int, block: Json) -> None:
        if block["type"] in ("thinking", "redacted_thinking"):
            self.writer.seal(joined(block))
        elif index in self._calls and not self._calls[index].pieces:
            self.writer.grow(self._calls[index], as_text(block.get("input") or {}))
