"""Reads an answer that passed through, once the client has it."""

import re
from collections.abc import Iterator
from contextlib import suppress

import httpx
from httpx_sse import EventSource

from verifier.core.errors import LavError
from verifier.core.verdicts.context import conversation_tokens
from verifier.core.verdicts.tokens import estimate_tokens
from verifier.core.wire.codec import decode
from verifier.core.wire.protocol import Frame, Json, Protocol
from verifier.core.wire.reply import Reply, Usage
from verifier.gateway.exchange import EVENT_STREAM

_LAST_EVENT = re.compile(
    rb"^(data: ?\[DONE\]|event: ?(message_stop|response\.(completed|incomplete)))", re.M
)


class Relayed:
    def __init__(self, protocol: Protocol, request: Json) -> None:
        self.chunks: list[bytes] = []
        self.first_bytes = 0.0  # seconds into the run
        self._protocol = protocol
        self._request = request

    @property
    def has_last_event(self) -> bool:
        return bool(_LAST_EVENT.search(b"".join(self.chunks[-8:])))

    def reply(self) -> Reply:
        """Raises LavError unless it is a whole answer."""
        body = b"".join(self.chunks)
        if not _is_stream(body):
            return self._protocol.read(_document(body))
        assembler = self._protocol.assembler()
        for frame in _frames(body):
            assembler.feed(frame)
        return assembler.reply()

    def usage(self) -> Usage:
        """What the provider reported, or else an estimate. A call that it refused costs nothing."""
        if not self.chunks:
            return Usage()
        body = b"".join(self.chunks)
        reported = self._reported(body)
        return reported if reported.total else Usage(self._prompt_tokens(), self._written(body))

    def _reported(self, body: bytes) -> Usage:
        """Decodes no more of a stream than the first and the last event that mention usage."""
        documents = [body]
        if _is_stream(body):
            places = {body.find(b'"usage"'), body.rfind(b'"usage"')} - {-1}
            documents = [
                body[body.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0].removeprefix(b"data:")
                for at in sorted(places)
            ]
        return self._protocol.usage([_document(document) for document in documents])

    def _prompt_tokens(self) -> int:
        with suppress(LavError):
            return conversation_tokens(self._protocol.conversation(self._request))
        return 0

    def _written(self, body: bytes) -> int:
        texts: list[str] = []
        with suppress(LavError):
            if _is_stream(body):
                assembler = self._protocol.assembler()
                for frame in _frames(body):
                    texts += assembler.feed(frame) or ()
            else:
                reply = self.reply()
                texts += (reply.text, reply.reasoning, *(c.arguments for c in reply.tool_calls))
        return estimate_tokens("".join(texts))


def _is_stream(body: bytes) -> bool:
    return not body.lstrip().startswith(b"{")


def _document(text: bytes) -> Json:
    with suppress(ValueError):
        if isinstance(document := decode(text), dict):
            return document
    return {}


def _frames(body: bytes) -> Iterator[Frame]:
    response = httpx.Response(200, content=body, headers={"content-type": EVENT_STREAM})
    for event in EventSource(response).iter_sse():
        yield Frame("" if event.event == "message" else event.event, event.data)
