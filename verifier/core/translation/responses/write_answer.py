"""Writes an answer for a Responses client."""

import time

from verifier.core.translation.answers import AnswerWriter, Block, new_id
from verifier.core.translation.seals import EMPTY_SEAL
from verifier.core.translation.tools import as_custom_input
from verifier.core.wire.codec import decode, is_json
from verifier.core.wire.protocol import Json
from verifier.core.wire.reply import Reply

_CUTS = {"length": "max_output_tokens", "filtered": "content_filter"}
# By kind of block: the names of its part's events and of its text's, and the part's index field.
_EVENTS = {
    "text": ("content_part", "output_text", "content_index"),
    "refusal": ("content_part", "refusal", "content_index"),
    "reasoning": ("reasoning_summary_part", "reasoning_summary_text", "summary_index"),
}
_ID_PREFIXES = {"function": "fc_", "custom": "ctc_", "search": "tsc_", "reasoning": "rs_"}


class ResponsesWriter(AnswerWriter):
    def keep_alive(self) -> None:
        self.start()
        self._send("in_progress", response=self._response)

    def _start(self) -> None:
        self._sent = 0
        self._items: list[Json] = []
        self._response: Json = {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "model": self.model,
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "output": [],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "store": False,
        }
        self._send("created", response=self._response)
        self._send("in_progress", response=self._response)

    def _begin(self, block: Block) -> None:
        kind = self._tool(block).kind if block.kind == "call" else block.kind
        self._item_id = new_id(_ID_PREFIXES.get(kind, "msg_"))
        self._place: Json = {"item_id": self._item_id, "output_index": block.index}
        item = self._item(block, None, "in_progress")
        self._send("output_item.added", output_index=block.index, item=item)
        if block.kind != "call" and block.pieces:
            part_name, _, index_field = _EVENTS[block.kind]
            self._place |= {index_field: 0} | ({"logprobs": []} if block.kind == "text" else {})
            self._send(f"{part_name}.added", **self._place, part=_part(block, ""))

    def _grow(self, block: Block, piece: str) -> None:
        if block.kind != "call":
            self._send(f"{_EVENTS[block.kind][1]}.delta", **self._place, delta=piece)
        elif self._tool(block).kind == "function":
            self._send("function_call_arguments.delta", **self._place, delta=piece)

    def _close(self, block: Block, *, cut: bool) -> None:
        text = block.text
        item = self._item(block, text, "incomplete" if cut else "completed")
        if item["type"] == "function_call":
            self._send(
                "function_call_arguments.done", **self._place, name=item["name"], arguments=text
            )
        elif item["type"] == "custom_tool_call":
            self._send("custom_tool_call_input.delta", **self._place, delta=item["input"])
            self._send("custom_tool_call_input.done", **self._place, input=item["input"])
        elif block.kind != "call" and text:
            part_name, text_name, _ = _EVENTS[block.kind]
            field = "refusal" if block.kind == "refusal" else "text"
            self._send(f"{text_name}.done", **self._place, **{field: text})
            self._send(f"{part_name}.done", **self._place, part=_part(block, text))
        self._items.append(item)
        self._send("output_item.done", output_index=block.index, item=item)

    def _end(self, reply: Reply, reasoning_tokens: int) -> None:
        usage, cut = reply.usage, _CUTS.get(reply.finish)
        status = "incomplete" if cut else "completed"
        ending = {
            "status": status,
            "incomplete_details": cut and {"reason": cut},
            "output": self._items,
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {
                    "cached_tokens": usage.cached,
                    "cache_write_tokens": usage.cache_write,
                },
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": reasoning_tokens},
                "total_tokens": usage.total,
            },
        }
        self._send(status, response=self._response | ending)

    def _item(self, block: Block, text: str | None, status: str) -> Json:
        """Without `text`, the item as it opens."""
        parts = [_part(block, text)] if text and block.kind != "call" else []
        item: Json = {"id": self._item_id}
        if block.kind == "reasoning":
            sealed = block.seal or EMPTY_SEAL
            return item | {"type": "reasoning", "summary": parts, "encrypted_content": sealed}
        item["status"] = status
        if block.kind != "call":
            return item | {"type": "message", "role": "assistant", "content": parts}
        tool, text = self._tool(block), text or ""
        item["call_id"] = block.id
        if tool.kind == "search":
            arguments = decode(text) if is_json(text) else {}
            return item | {
                "type": "tool_search_call",
                "execution": "client",
                "arguments": arguments,
            }
        item |= {"name": tool.name} | ({"namespace": tool.namespace} if tool.namespace else {})
        if tool.kind == "custom":
            return item | {"type": "custom_tool_call", "input": as_custom_input(text)}
        return item | {"type": "function_call", "arguments": text}

    def _send(self, name: str, /, **fields: object) -> None:
        self._event(f"response.{name}", sequence_number=self._sent, **fields)
        self._sent += 1


def _part(block: Block, text: str) -> Json:
    if block.kind == "reasoning":
        return {"type": "summary_text", "text": text}
    if block.kind == "refusal":
        return {"type": "refusal", "refusal": text}
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
