"""Finds calls of certain tools in a response that is relayed as bytes."""

import re
from collections.abc import Sequence

from verifier.core.errors import UpstreamError
from verifier.core.wire.codec import decode
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.protocol import Assembler, Frame, Protocol


def name_pattern(names: Sequence[str]) -> re.Pattern[bytes]:
    """Matches a JSON `name` that ends in one of `names`: clients prefix a server's tools."""
    return re.compile(rb'"name": ?"[\w.:-]*(?:%b)"' % "|".join(names).encode())


class StreamSpotter:
    """Parses nothing until a wanted name appears."""

    def __init__(self, protocol: Protocol, wanted: re.Pattern[bytes]) -> None:
        self._protocol, self._wanted = protocol, wanted
        self._partial_line: list[bytes] = []
        self._assembler: Assembler | None = None

    def feed(self, chunk: bytes) -> Sequence[ToolCall]:
        """The calls that this chunk completes, which may include those of other tools."""
        lines, newline, rest = chunk.rpartition(b"\n")
        if newline and self._partial_line:
            lines = b"".join([*self._partial_line, lines])
            self._partial_line.clear()
        if rest:
            self._partial_line.append(rest)
        if self._assembler is None:
            if not self._wanted.search(lines):
                return ()
            self._assembler = self._protocol.assembler()
        calls = []
        for line in lines.splitlines():
            if line.startswith(b"data:"):
                try:
                    self._assembler.feed(Frame("", line[5:].decode(errors="replace")))
                    calls += self._assembler.take_calls()
                except UpstreamError:  # the client's to deal with, or the end of an earlier block
                    continue
        return calls


class BodySpotter:
    def __init__(self, protocol: Protocol, wanted: re.Pattern[bytes]) -> None:
        self._protocol, self._wanted = protocol, wanted
        self._body = bytearray()

    def feed(self, chunk: bytes) -> Sequence[ToolCall]:
        self._body += chunk
        if not chunk.rstrip().endswith(b"}") or not self._wanted.search(self._body):
            return ()
        try:
            return self._protocol.read(decode(bytes(self._body))).tool_calls
        except (ValueError, UpstreamError):  # more is to come, or it is no answer
            return ()
