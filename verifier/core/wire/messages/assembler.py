"""Puts Anthropic Messages events together."""

from verifier.core.wire.answers import JsonAssembler, expects_shape, unfinished
from verifier.core.wire.codec import decode
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.merging import joined, merge
from verifier.core.wire.messages.response import read_call, read_response, update_usage
from verifier.core.wire.protocol import Delta, Json
from verifier.core.wire.reply import Reply


class MessagesAssembler(JsonAssembler):
    def __init__(self) -> None:
        self._message: Json = {}
        self._usage: Json = {}
        self._blocks: dict[int, Json] = {}
        self._closed: list[Json] = []

    @expects_shape
    def take_calls(self) -> list[ToolCall]:
        closed, self._closed = self._closed, []
        return [read_call(joined(block)) for block in closed if block["type"] == "tool_use"]

    def reply(self) -> Reply:
        if not self.ended:
            raise unfinished()
        return read_response(self._body(as_written=True))

    def body(self) -> Json:
        return self._body(as_written=False)

    @expects_shape
    def _body(self, *, as_written: bool) -> Json:
        """`as_written` keeps arguments that are not JSON, which a response has no place for."""
        content = []
        message = self._message | {"usage": self._usage}
        for block in joined(list(self._blocks.values())):
            arguments = block.pop("partial_json", "")
            if block.pop("incomplete", False):
                message["incomplete_content"] = _incomplete(block, arguments)
                continue
            try:
                content.append(block | {"input": decode(arguments)} if arguments else block)
            except ValueError:
                if as_written:
                    block["partial_json"] = arguments
                elif message.get("stop_reason") in ("tool_use", "end_turn"):
                    raise
                content.append(block)  # cut off by a limit, unless it is kept as written
        return message | {"content": content}

    def _add(self, payload: Json) -> Delta | None:
        match payload.pop("type"):
            case "content_block_delta":
                return self._add_delta(self._blocks[payload["index"]], payload["delta"])
            case "content_block_start":
                block = self._blocks[payload["index"]] = payload["content_block"]
                if block["type"] == "fallback":
                    self._message["model"] = block["to"]["model"]
                if block["type"].endswith("tool_use"):
                    return Delta(call=f"\n{block['name']} ")
            case "content_block_stop" if payload.get("incomplete"):
                self._blocks[payload["index"]]["incomplete"] = True
            case "content_block_stop" if payload.get("index") in self._blocks:
                self._closed.append(self._blocks[payload["index"]])
            case "message_start":
                self._message = payload["message"]
                self._blocks = dict(enumerate(self._message.get("content") or ()))
                update_usage(self._usage, self._message.get("usage"))
            case "message_delta":
                update_usage(self._usage, payload.pop("usage", None))
                for key, value in (payload.pop("delta") | payload).items():
                    if value is not None or key not in self._message:
                        self._message[key] = value
            case "message_stop":
                self.ended = True
        return None

    def _add_delta(self, block: Json, delta: Json) -> Delta | None:
        match delta.pop("type"):
            case "citations_delta":
                merge(block, {"citations": [delta["citation"]]})
            case "signature_delta" | "compaction_delta":
                block |= delta
            case _:
                merge(block, delta)
        text, thinking, call = (delta.get(k) or "" for k in ("text", "thinking", "partial_json"))
        if not all(isinstance(piece, str) for piece in (text, thinking, call)):
            raise TypeError("A delta holds text.")
        return Delta(text, thinking, call) if text or thinking or call else None


def _incomplete(block: Json, arguments: str) -> list[Json]:
    """A block that a limit cut off, as an unstreamed response lists it."""
    kind = block["type"]
    if kind.endswith("tool_use"):
        block |= {"tool_use_id": block.pop("id"), "partial_json": arguments}
    elif kind not in ("text", "thinking"):
        return []
    kept = {key: value for key, value in block.items() if key not in ("input", "signature")}
    return [kept | {"type": f"incomplete_{kind}"}]
