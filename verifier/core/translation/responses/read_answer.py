"""Reads a Responses provider's answer."""

from collections.abc import Iterable

from verifier.core.translation.answers import AnswerReader, AnswerWriter, Block, Kind
from verifier.core.wire.answers import count
from verifier.core.wire.protocol import Delta, Json
from verifier.core.wire.requests import as_text
from verifier.core.wire.requirements import member
from verifier.core.wire.responses.assembler import ResponsesAssembler


class ResponsesReader(AnswerReader, ResponsesAssembler):
    def __init__(self, writer: AnswerWriter) -> None:
        super().__init__(writer)
        # Items are known by their index or, since llama.cpp sends none, by their id.
        self._calls: dict[object, Block] = {}
        self._streamed: set[object] = set()

    def as_events(self, body: Json) -> Iterable[Json]:
        yield {"type": "response.completed", "response": body}

    def finish(self) -> None:
        reply, body = self.reply(), self.body()
        if not self._items:  # they came only with the last event
            for index, item in enumerate(body["output"]):
                self._complete(index if index in self._streamed else item.get("id", index), item)
        self.writer.end(reply, count(body, "usage", "output_tokens_details", "reasoning_tokens"))

    def _add(self, payload: Json) -> Delta | None:
        self.writer.start(member(payload, "response", "model"))
        kind, item = payload.get("type"), payload.get("item") or {}
        key = payload.get("output_index", payload.get("item_id") or item.get("id"))
        delta = super()._add(payload)
        if kind == "response.output_item.added" and item.get("type") == "function_call":
            self._call(key, item)
        elif kind == "response.output_item.done":
            self._complete(key, item)
        elif kind == "response.reasoning_summary_part.added" and payload.get("summary_index"):
            self.writer.write("reasoning", "\n\n")
        elif delta and any(delta):
            self._streamed.add(key)
            self.writer.write("reasoning", delta.reasoning)
            self.writer.write("refusal" if kind == "response.refusal.delta" else "text", delta.text)
            if key in self._calls:
                self.writer.grow(self._calls[key], delta.call)
        return delta

    def _call(self, key: object, item: Json) -> Block:
        if key not in self._calls:
            self._calls[key] = self.writer.call(as_text(item.get("call_id")), item["name"])
            self._streamed.add(key)
        return self._calls[key]

    def _complete(self, key: object, item: Json) -> None:
        """Writes what the item's deltas, if it had any, did not."""
        if item["type"] == "function_call":
            call, arguments = self._call(key, item), as_text(item.get("arguments"))
            if arguments.startswith(call.text):
                self.writer.grow(call, arguments.removeprefix(call.text))
        elif item["type"] == "message" and key not in self._streamed:
            for part in item["content"]:
                kind: Kind = "refusal" if part.get("refusal") else "text"
                self.writer.write(kind, as_text(part.get(kind)))
        elif item["type"] == "reasoning":
            if key not in self._streamed:
                parts = item.get("content") or item.get("summary") or ()
                self.writer.write("reasoning", "\n\n".join(part["text"] for part in parts))
            self._seal(item)

    def _seal(self, item: Json) -> None:
        # Nothing is stored, so an id alone would not be found.
        if item.get("encrypted_content"):
            fields: tuple[str, ...] = ("type", "id", "summary", "encrypted_content")
        elif item.get("content"):
            fields = ("type", "summary", "content")
        else:
            return
        self.writer.seal({name: item[name] for name in fields if name in item})
