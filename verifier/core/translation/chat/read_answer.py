"""Reads a Chat Completions provider's answer."""

from collections.abc import Iterable

from verifier.core.translation.answers import AnswerReader, AnswerWriter, Block, Kind, new_id
from verifier.core.wire.answers import count
from verifier.core.wire.chat.assembler import ChatAssembler
from verifier.core.wire.chat.response import name_and_arguments, tool_calls
from verifier.core.wire.merging import joined
from verifier.core.wire.protocol import Delta, Json


class ChatReader(AnswerReader, ChatAssembler):
    def __init__(self, writer: AnswerWriter) -> None:
        super().__init__(writer)
        self._blocks: dict[int, Block] = {}  # by the identity of the call's draft
        self._fragments: list[tuple[Json, Json]] = []  # of this chunk, each with its draft
        self._unsealed = False  # reasoning has come that the provider will want back

    def as_events(self, body: Json) -> Iterable[Json]:
        choice = body["choices"][0]
        message = choice.pop("message")
        calls = [call | {"index": index} for index, call in enumerate(tool_calls(message))]
        yield body | {"choices": [choice | {"delta": message | {"tool_calls": calls}}]}

    def finish(self) -> None:
        reply = self.reply()
        # After a final answer nothing is needed back, and agents take the last block for the text.
        if reply.tool_calls:
            self._seal_reasoning()
        usage = self._response.get("usage")
        self.writer.end(reply, count(usage, "completion_tokens_details", "reasoning_tokens"))

    def _add(self, payload: Json) -> Delta | None:
        self.writer.start(payload.get("model"))
        choices = payload.get("choices")
        fields = (choices and choices[0].get("delta")) or {}
        kind: Kind = "refusal" if fields.get("refusal") and not fields.get("content") else "text"
        if fields.get("reasoning") or fields.get("reasoning_details"):
            self._unsealed = True
        delta = super()._add(payload)
        if delta:
            self.writer.write("reasoning", delta.reasoning)
            if delta.text or delta.call:
                self._seal_reasoning()
            self.writer.write(kind, delta.text)
        for fragment, draft in self._fragments:
            self._write_call(fragment, draft)
        self._fragments.clear()
        return delta

    def _add_call(self, fragment: Json) -> Json:
        as_sent = joined(fragment)  # a copy, since the draft is built from the fragment itself
        draft = super()._add_call(fragment)
        self._fragments.append((as_sent, draft))
        return draft

    def _write_call(self, fragment: Json, draft: Json) -> None:
        block = self._blocks.get(id(draft))
        call_id = block.id if block else str(draft["id"] or new_id("call_"))
        if extra := fragment.get("extra_content"):  # Gemini's thought signature
            self.writer.seal({f"call {call_id}": extra})
        if block is None:
            block = self._blocks[id(draft)] = self.writer.call(call_id, "")
        if not block.pieces:
            block.id = str(draft["id"] or call_id)
            block.name = name_and_arguments(joined(draft))[0]
        self.writer.grow(block, name_and_arguments(fragment)[1])

    def _seal_reasoning(self) -> None:
        if self._unsealed:
            self._unsealed = False
            field = "reasoning_content" if self._message.get("reasoning_content") else "reasoning"
            self.writer.seal({"field": field, "details": joined(self._details)})
