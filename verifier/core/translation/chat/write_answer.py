"""Writes an answer for a Chat Completions client."""

import time

from verifier.core.translation.answers import AnswerWriter, Block, new_id
from verifier.core.translation.tools import as_custom_input
from verifier.core.wire.answers import DONE
from verifier.core.wire.codec import encode
from verifier.core.wire.openai_style import COMMENT
from verifier.core.wire.protocol import Frame, Json
from verifier.core.wire.reply import Reply

_FIELDS = {"text": "content", "refusal": "refusal", "reasoning": "reasoning_content"}


class ChatWriter(AnswerWriter):
    def keep_alive(self) -> None:
        self._output.append(COMMENT)

    def _start(self) -> None:
        self._calls = self._seals = 0
        self._head = {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion.chunk",
            "created": int(time.time()),
            "model": self.model,
        }
        self._delta({"role": "assistant", "content": None})

    def _begin(self, block: Block) -> None:
        if block.kind == "call" and (tool := self._tool(block)).kind != "custom":
            function = {"name": tool.name, "arguments": ""}
            self._call({"id": block.id, "type": "function", "function": function})

    def _grow(self, block: Block, piece: str) -> None:
        if block.kind != "call":
            self._delta({_FIELDS[block.kind]: piece})
        elif self._tool(block).kind != "custom":
            self._call({"function": {"arguments": piece}})

    def _close(self, block: Block, *, cut: bool) -> None:
        if block.seal:  # where OpenRouter's clients replay it from
            detail = {"type": "reasoning.encrypted", "index": self._seals, "data": block.seal}
            self._delta({"reasoning_details": [detail]})
            self._seals += 1
        elif block.kind == "call":
            if (tool := self._tool(block)).kind == "custom":
                custom = {"name": tool.name, "input": as_custom_input(block.text)}
                self._call({"id": block.id, "type": "custom", "custom": custom})
            self._calls += 1

    def _end(self, reply: Reply, reasoning_tokens: int) -> None:
        self._delta({}, "content_filter" if reply.finish == "filtered" else reply.finish)
        if self._wants_usage:
            usage = reply.usage
            counts = {
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.total,
                "prompt_tokens_details": {
                    "cached_tokens": usage.cached,
                    "cache_write_tokens": usage.cache_write,
                },
                "completion_tokens_details": {"reasoning_tokens": reasoning_tokens},
            }
            self._chunk({"choices": [], "usage": counts})
        self._output.append(Frame("", DONE).encode())

    def _call(self, fragment: Json) -> None:
        self._delta({"tool_calls": [{"index": self._calls} | fragment]})

    def _delta(self, delta: Json, finish: str | None = None) -> None:
        self._chunk({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    def _chunk(self, fields: Json) -> None:
        self._output.append(b"data: %b\n\n" % encode(self._head | fields))
