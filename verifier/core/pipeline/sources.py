"""Where candidates come from: a model, or the caller."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import httpx
from msgspec import DecodeError, Raw
from msgspec.json import Decoder

from verifier.core.errors import UpstreamRefusal
from verifier.core.llm.client import LlmClient
from verifier.core.llm.limits import Priority
from verifier.core.llm.upstream import Call
from verifier.core.routes.route import Target
from verifier.core.runs.record import CheckReport
from verifier.core.wire.bodies import joined_parts
from verifier.core.wire.codec import encode
from verifier.core.wire.protocol import Assembler, Delta, Frame, Json, Protocol
from verifier.core.wire.question import Feature
from verifier.core.wire.refusals import error_message, refused_feature
from verifier.core.wire.reply import Reply

#: DeepSeek Harness attaches megabytes of logs under this prefix. One copy is enough.
ONCE_ONLY_PREFIX = "dsh_"
_PER_CANDIDATE = ("model", "seed", "stream", "stream_options", "n")
# What another provider needs to read the request. Any other header might be a credential.
_PORTABLE_HEADERS = ("anthropic-version", "anthropic-beta", "user-agent", "x-lav-via")

_FIELDS = Decoder(dict[str, Raw])

OnDelta = Callable[[Delta], None]


class Source(ABC):
    target: Target | None = None
    label = ""
    #: What its checks found, where that is known already. It is then not checked again.
    report: CheckReport | None = None

    @property
    def accepted(self) -> bool:
        """Whether a provider has taken the request on, and so bills for its prompt."""
        return False

    @abstractmethod
    async def produce(self, llm: LlmClient, index: int, on_delta: OnDelta) -> Reply: ...


class Given(Source):
    def __init__(self, reply: Reply, label: str = "", report: CheckReport | None = None) -> None:
        self.reply = reply
        self.report = report
        self.label = label

    async def produce(self, llm: LlmClient, index: int, on_delta: OnDelta) -> Reply:
        return self.reply


class SharedRequest:
    """A request that several candidates answer. They all send slices of one copy of its bytes."""

    def __init__(self, original: Call, body: Json) -> None:
        """`original` has the client's own bytes for `body`, if there are any."""
        self.original = original
        self.body = body
        try:
            self._written = _FIELDS.decode(joined_parts(original.parts))
        except DecodeError:  # there are none, or `body` is a repair of them
            self._written = _FIELDS.decode(encode(body))

    @property
    def protocol(self) -> Protocol:
        return self.original.protocol

    def sources(self, targets: Sequence[Target]) -> list["Sampled"]:
        home = self.original.target
        return [
            Sampled(self, t, t.model if t.route.name == home.route.name else t.name)
            for t in targets
        ]

    def call(self, target: Target, index: int, refused: frozenset[Feature]) -> Call:
        at_home = target.route.name == self.original.target.route.name
        fields: Json = {n: self.body[n] for n in ("seed", "stream_options") if n in self.body}
        fields |= {"model": target.model} | self.protocol.streaming_fields(self.body, refused)
        if isinstance(fields.get("seed"), int):
            fields["seed"] = _derived_seed(fields["seed"], index)
        parts: list[bytes | memoryview] = [encode(fields)[:-1]]
        for name, value in self._written.items():
            is_withheld = name.startswith(ONCE_ONLY_PREFIX) and (index > 0 or not at_home)
            if name not in _PER_CANDIDATE and not is_withheld:
                parts += (b",%b:" % encode(name), memoryview(value))
        headers = self.original.headers
        return replace(
            self.original,
            target=target,
            body=(*parts, b"}"),
            query=self.original.query if at_home else "",
            headers=headers
            if at_home
            else {n: headers[n] for n in headers if n in _PORTABLE_HEADERS},
            priority=Priority.EXTRA_CANDIDATE if index else Priority.FIRST_ANSWER,
        )


class Sampled(Source):
    """Streams one answer, and keeps it as the provider sent it, to be replayed if it wins."""

    target: Target
    assembler: Assembler

    def __init__(self, request: SharedRequest, target: Target, label: str) -> None:
        self.target = target
        self.label = label
        self.protocol = request.protocol
        self.frames: list[Frame] = []
        self.headers: Mapping[str, str] | None = None  # set once the provider has accepted
        self._request = request

    @property
    def accepted(self) -> bool:
        return self.headers is not None

    async def produce(self, llm: LlmClient, index: int, on_delta: OnDelta) -> Reply:
        replays_frames = bool(self._request.body.get("stream"))

        def on_accepted(headers: httpx.Headers) -> None:
            self.headers = headers

        def on_frame(frame: Frame, delta: Delta | None) -> None:
            if replays_frames:
                self.frames.append(frame)
            if delta and any(delta):
                on_delta(delta)

        quirks = llm.quirks.of(self.target, self.protocol.name)
        while True:
            refused = frozenset(quirks.refused)
            call = self._request.call(self.target, index, refused)
            try:
                self.assembler = await llm.stream(call, on_accepted, on_frame)
            except UpstreamRefusal as error:
                # The one refusal to try again: of the field that LAV added to count tokens.
                added = {Feature.STREAM_USAGE} - refused
                if self.headers or not refused_feature(error_message(error.body), added):
                    raise
                quirks.refused.add(Feature.STREAM_USAGE)
            else:
                return self.assembler.reply()


def _derived_seed(seed: int, index: int) -> int:
    """The first candidate is the answer that the client would have had without LAV."""
    if index == 0:
        return seed
    return int.from_bytes(hashlib.sha256(f"{seed}:{index}".encode()).digest()[:4]) >> 1
