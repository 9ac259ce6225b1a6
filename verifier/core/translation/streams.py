"""Translates a provider's answer as its bytes arrive."""

from collections.abc import Iterator

from verifier.core.translation.answers import AnswerReader
from verifier.core.wire.answers import expects_shape
from verifier.core.wire.codec import encode
from verifier.core.wire.protocol import Frame, Json, Protocol


class FrameSplitter:
    """Splits a chunk in one go. An asynchronous step for each line would double the cost."""

    def __init__(self) -> None:
        self._partial_line: list[bytes] = []
        self._event = b""
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> Iterator[Frame]:
        self._partial_line.append(chunk)
        if b"\n" not in chunk:
            return
        *lines, rest = b"".join(self._partial_line).split(b"\n")
        self._partial_line = [rest]
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:].strip())
            elif line.startswith(b"event:"):
                self._event = line[6:].strip()
            elif line in (b"", b"\r"):
                if self._data:
                    data = b"\n".join(self._data)
                    yield Frame(self._event.decode(errors="replace"), data.decode(errors="replace"))
                self._event, self._data = b"", []


class AnswerTranslation:
    """The writer has the client's events after each step, even one that raised."""

    def __init__(self, reader: AnswerReader) -> None:
        self.writer = reader.writer
        self._reader = reader
        self._splitter = FrameSplitter()

    @property
    def ended(self) -> bool:
        return self._reader.ended

    def feed(self, chunk: bytes) -> None:
        for frame in self._splitter.feed(chunk):
            self._reader.feed(frame)

    @expects_shape
    def feed_whole(self, body: Json) -> None:
        for event in self._reader.as_events(body):
            self._reader.feed(Frame("", encode(event).decode()))
        self._reader.ended = True

    @expects_shape
    def finish(self) -> None:
        self._reader.finish()


def as_whole(client: Protocol, events: bytes) -> bytes:
    """The response that an unstreamed client gets for a stream of its own protocol."""
    assembler = client.assembler()
    for frame in FrameSplitter().feed(events):
        assembler.feed(frame)
    return encode(assembler.body())
