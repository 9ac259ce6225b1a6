"""Writes a Chat Completions stream to a client."""

from collections.abc import Sequence

from verifier.core.errors import LavError
from verifier.core.wire.answers import DONE
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.openai_style import COMMENT, error_object
from verifier.core.wire.protocol import Frame, Replayer

_END = Frame("", DONE).encode()
_FAILED = {
    "object": "chat.completion.chunk",
    "choices": [{"index": 0, "delta": {}, "finish_reason": "error"}],
}


class ChatReplayer(Replayer):
    def __init__(self, wants_usage: bool) -> None:
        self._wants_usage = wants_usage

    def keep_alive(self) -> bytes:
        return COMMENT

    def replay(self, frames: Sequence[Frame]) -> bytes:
        chunks = [frame for frame in frames if frame.data.strip() not in ("", DONE)]
        # A client that did not ask for usage reads `choices[0]` of every chunk.
        while chunks and not self._wants_usage and not decode(chunks[-1].data).get("choices"):
            chunks.pop()
        return b"".join(map(Frame.encode, chunks)) + _END

    def fail(self, error: LavError) -> bytes:
        # DeepSeek Harness skips an error frame, but fails on a finish reason that it does not know.
        payloads = ({"error": error_object(error)}, _FAILED)
        return b"".join(Frame("", encode(p).decode()).encode() for p in payloads) + _END
