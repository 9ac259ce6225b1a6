"""What the gateway and the LLM client need from a wire protocol."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from typing import Any, ClassVar, NamedTuple

from verifier.core.errors import LavError
from verifier.core.reasons import Reason
from verifier.core.wire.conversation import Conversation, ToolCall
from verifier.core.wire.question import Feature, Question
from verifier.core.wire.reply import Reply, Usage
from verifier.core.wire.requirements import Requirements

Json = dict[str, Any]


class Frame(NamedTuple):
    """One server-sent event. `event` is blank where the provider named none."""

    event: str
    data: str

    def encode(self) -> bytes:
        name = f"event: {self.event}\n" if self.event else ""
        data = self.data.replace("\n", "\ndata: ")
        return f"{name}data: {data}\n\n".encode()


class Delta(NamedTuple):
    """What one frame added, for people to watch. `call` is a tool call's name or arguments."""

    text: str = ""
    reasoning: str = ""
    call: str = ""


class Assembler(ABC):
    """Puts one streamed answer together."""

    #: The protocol's last frame has arrived, so the connection need not be read further.
    ended: bool = False

    @abstractmethod
    def feed(self, frame: Frame) -> Delta | None:
        """Raises UpstreamRefusal for an error frame, and UpstreamError for a malformed one."""

    @abstractmethod
    def reply(self) -> Reply:
        """Raises UpstreamError unless the frames so far are a whole answer."""

    @abstractmethod
    def body(self) -> Json:
        """The response that the provider would have given to an unstreamed request."""

    @abstractmethod
    def take_calls(self) -> list[ToolCall]:
        """Tool calls completed since this was last asked. Agents run them before a stream ends."""


class Replayer(ABC):
    """Writes one streamed response to a client."""

    @abstractmethod
    def keep_alive(self) -> bytes:
        """Bytes that reset the client's idle timer and leave the assembled answer unchanged."""

    @abstractmethod
    def replay(self, frames: Sequence[Frame]) -> bytes:
        """The winner's own events, to the end of the stream."""

    @abstractmethod
    def fail(self, error: LavError) -> bytes:
        """Ends a started stream so that clients see a failure."""


class Protocol(ABC):
    name: ClassVar[str]  # chat, messages or responses
    title: ClassVar[str]  # as its maker calls it
    path: ClassVar[str]  # below the base URL
    #: The body fields that hold the conversation; the rest are the request's parameters.
    content_fields: ClassVar[frozenset[str]]

    @abstractmethod
    def check(self, body: Json) -> None:
        """Raises InvalidRequest for a body that no provider would take. Does not walk turns."""

    @abstractmethod
    def conversation(self, body: Json) -> Conversation:
        """Raises InvalidRequest, naming the field, where a turn is malformed."""

    @abstractmethod
    def requirements(self, body: Json) -> Requirements:
        """Never raises: a malformed field demands nothing."""

    @abstractmethod
    def single_call_reason(self, body: Json) -> Reason | None:
        """Why this request must reach the provider exactly once, if it must."""

    @abstractmethod
    def is_bound_to_model(self, body: Json) -> bool:
        """Whether the request carries state, such as signatures, that only its model accepts."""

    @abstractmethod
    def streaming_fields(self, body: Json, refused: Set[Feature]) -> Json:
        """Fields to set on a candidate's request so that it streams, with usage."""

    @abstractmethod
    def assembler(self) -> Assembler: ...

    @abstractmethod
    def replayer(self, body: Json) -> Replayer: ...

    @abstractmethod
    def usage(self, payloads: Sequence[Json]) -> Usage:
        """The tokens reported by an unstreamed response, or by frames of one stream in order."""

    @abstractmethod
    def error_body(self, error: LavError) -> Json: ...

    @abstractmethod
    def headers(self, key: str) -> dict[str, str]:
        """Lower-case headers that a call needs, with `key` (if not blank) as its credential."""

    @abstractmethod
    def question_body(self, question: Question, model: str, refused: Set[Feature]) -> Json:
        """An unstreamed request that uses none of the `refused` features."""

    @abstractmethod
    def read(self, body: Json, prefill: str = "") -> Reply:
        """Reads an unstreamed response. Raises UpstreamRefusal where it holds an error.

        Some servers repeat the question's `prefill`; the reply's text leaves it out.
        """
