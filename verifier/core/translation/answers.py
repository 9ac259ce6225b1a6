"""An answer in translation: a reader takes the provider's events, a writer makes the client's."""

import secrets
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from verifier.core.translation.form import Tool
from verifier.core.translation.seals import seal
from verifier.core.wire.answers import JsonAssembler
from verifier.core.wire.codec import encode, is_json
from verifier.core.wire.protocol import Json
from verifier.core.wire.reply import Reply

Kind = Literal["text", "refusal", "reasoning", "call"]


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)


@dataclass(eq=False)
class Block:
    kind: Kind
    pieces: list[str] = field(default_factory=list)
    id: str = ""  # of a call
    name: str = ""
    seal: str = ""
    index: int = -1  # its place in the answer, once it has begun
    sent: int = 0  # pieces

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def may_grow(self) -> bool:
        """A provider may go back to a call until its arguments are whole."""
        closes = self.pieces and self.pieces[-1].rstrip()[-1:] in ("}", "")
        return self.kind == "call" and not (closes and is_json(self.text))


class AnswerWriter(ABC):
    """Writes blocks one after another, however the provider interleaved them."""

    def __init__(self, tools: Mapping[str, Tool], model: str, origin: str, usage: bool) -> None:
        self.model = model
        self.blocks: list[Block] = []  # that have begun
        self._tools = tools
        self._origin = origin
        self._wants_usage = usage
        self._queue = deque[Block]()
        self._output: list[bytes] = []
        self._started = False

    def start(self, model: object = None) -> None:
        if not self._started:
            self._started = True
            self.model = model if model and isinstance(model, str) else self.model
            self._start()

    def write(self, kind: Kind, piece: str) -> None:
        if piece:
            self.grow(self._last(kind), piece)

    def seal(self, state: Json) -> None:
        """Ends the reasoning so far with what the provider needs back."""
        self._last("reasoning").seal = seal(state, self._origin)

    def call(self, call_id: str, name: str) -> Block:
        self._queue.append(Block("call", id=call_id or new_id("call_"), name=name))
        return self._queue[-1]

    def grow(self, block: Block, piece: str) -> None:
        if piece:
            block.pieces.append(piece)
            self._flush(final=False)

    def end(self, reply: Reply, reasoning_tokens: int) -> None:
        self.start()
        for block in self._queue:
            if block.kind == "call" and not block.text.strip():
                block.pieces.append("{}")
        self._flush(final=True, cut=reply.finish in ("length", "filtered"))
        self._end(reply, reasoning_tokens)

    def take(self) -> bytes:
        """The events that were written since this was last asked."""
        output = b"".join(self._output)
        self._output.clear()
        return output

    def _last(self, kind: Kind) -> Block:
        if not self._queue or self._queue[-1].kind != kind or self._queue[-1].seal:
            self._queue.append(Block(kind))
        return self._queue[-1]

    def _flush(self, *, final: bool, cut: bool = False) -> None:
        while self._queue:
            block = self._queue[0]
            if block.index < 0:
                if block.kind == "call" and not block.pieces:  # its name may be incomplete
                    return
                block.index = len(self.blocks)
                self.blocks.append(block)
                self._begin(block)
            if block.sent < len(block.pieces):
                self._grow(block, "".join(block.pieces[block.sent :]))
                block.sent = len(block.pieces)
            if not final and (len(self._queue) == 1 or block.may_grow):
                return
            self._close(self._queue.popleft(), cut=cut and not self._queue)

    def _tool(self, call: Block) -> Tool:
        return self._tools.get(call.name) or Tool(name=call.name, schema={})

    def _event(self, kind: str, **fields: object) -> None:
        data = encode({"type": kind, **fields})
        self._output.append(b"event: %b\ndata: %b\n\n" % (kind.encode(), data))

    @abstractmethod
    def keep_alive(self) -> None: ...

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _begin(self, block: Block) -> None: ...

    @abstractmethod
    def _grow(self, block: Block, piece: str) -> None: ...

    @abstractmethod
    def _close(self, block: Block, *, cut: bool) -> None: ...

    @abstractmethod
    def _end(self, reply: Reply, reasoning_tokens: int) -> None: ...


class AnswerReader(JsonAssembler):
    """Extends a protocol's assembler, which knows its providers' habits and failures."""

    def __init__(self, writer: AnswerWriter) -> None:
        super().__init__()
        self.writer = writer

    @abstractmethod
    def as_events(self, body: Json) -> Iterable[Json]:
        """An unstreamed response, as the events of a stream."""

    @abstractmethod
    def finish(self) -> None:
        """Raises UpstreamError unless the frames so far are a whole answer."""
