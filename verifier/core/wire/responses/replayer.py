"""Writes a Responses stream to a client.

Codex counts only events as signs of life, and the first event must be `response.created`, with
an id. The OpenAI SDK raises if that id changes later. So a response that opens before there is a
winner keeps a stand-in id to its end. That is harmless only if the provider stores nothing under
the real one; a stored response is kept alive with comments, and replayed with its own id.
"""

import secrets
import time
from collections.abc import Sequence

from verifier.core.errors import LavError
from verifier.core.wire.answers import DONE
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.openai_style import COMMENT, error_object
from verifier.core.wire.protocol import Frame, Json, Replayer
from verifier.core.wire.responses.indexes import lacks_indexes, with_indexes


class ResponsesReplayer(Replayer):
    def __init__(self, model: object, stored: bool) -> None:
        self._stored = stored
        self._sent = 0
        self._stand_in: Json = {
            "id": f"resp_lav{secrets.token_hex(16)}",
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "status": "in_progress",
            "output": [],
        }

    def keep_alive(self) -> bytes:
        if self._stored:
            return COMMENT
        kind = "response.in_progress" if self._sent else "response.created"
        return self._event({"type": kind, "response": self._stand_in})

    def replay(self, frames: Sequence[Frame]) -> bytes:
        opened = self._sent > 0
        if not opened and not lacks_indexes(frames):
            return b"".join(map(Frame.encode, frames))
        events = with_indexes(
            decode(frame.data) for frame in frames if frame.data.strip() not in ("", DONE)
        )
        if opened:
            events = (self._renamed(e) for e in events if e.get("type") != "response.created")
        return b"".join(map(self._event, events))

    def fail(self, error: LavError) -> bytes:
        # The SDK raises on the first event; Codex and other agents read the second.
        problem = error_object(error)
        failed = self._stand_in | {"status": "failed", "error": problem}
        first = self._event(problem | {"type": "error", "error": problem})
        return first + self._event({"type": "response.failed", "response": failed})

    def _renamed(self, event: Json) -> Json:
        if isinstance(event.get("response"), dict):
            event["response"]["id"] = self._stand_in["id"]
        if "response_id" in event:
            event["response_id"] = self._stand_in["id"]
        return event

    def _event(self, event: Json) -> bytes:
        data = encode(event | {"sequence_number": self._sent}).decode()
        self._sent += 1
        return Frame(event.get("type", ""), data).encode()
