"""A request in no protocol. Unlike a Conversation, it keeps all that a provider must be sent."""

from dataclasses import dataclass, field
from typing import Literal

from verifier.core.errors import InvalidRequest
from verifier.core.wire.conversation import Role
from verifier.core.wire.protocol import Json
from verifier.core.wire.requirements import Requirements

#: A custom tool takes free text. Codex's tool search is a function with items of its own.
ToolKind = Literal["function", "custom", "search"]


@dataclass(frozen=True)
class Image:
    url: str  # a data: URL or a remote one
    detail: str = ""


@dataclass(frozen=True)
class File:
    url: str
    name: str
    field: str  # where the client put it


@dataclass(frozen=True)
class Reasoning:
    text: str = ""
    seal: str = ""  # as the client replayed it; a provider's signature counts as none


@dataclass(frozen=True)
class ToolUse:
    id: str
    name: str  # as the provider knows it
    arguments: str  # JSON, unless the model erred


Part = str | Image | File | Reasoning | ToolUse


@dataclass
class Message:
    role: Role
    parts: list[Part]
    call_id: str = ""  # of a tool's result
    is_error: bool = False

    @property
    def text(self) -> str:
        return "\n\n".join(part for part in self.parts if isinstance(part, str) and part)

    @property
    def media(self) -> list[Image | File]:
        return [part for part in self.parts if isinstance(part, Image | File)]


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    namespace: str = ""
    kind: ToolKind = "function"
    description: str = ""
    schema: Json
    strict: bool = False


@dataclass(kw_only=True)
class Request:
    demands: Requirements
    messages: list[Message] = field(default_factory=list)
    tools: dict[str, Tool] = field(default_factory=dict)  # by the name that the provider knows
    #: The name, description and strictness of `demands.schema`.
    schema_options: Json = field(default_factory=dict)
    max_tokens: int | None = None
    sampling: Json = field(default_factory=dict)  # temperature and top_p
    stop: list[str] = field(default_factory=list)
    stop_field: str = "stop"
    effort: str = ""
    #: Fields that keep their name and value, for a provider that knows them.
    optional: Json = field(default_factory=dict)
    dropped: set[str] = field(default_factory=set)

    def add(self, message: Message) -> None:
        """Keeps the order that strict providers want: one turn, then its calls' results."""
        at = len(self.messages)
        if message.role == "tool":
            while at and self.messages[at - 1].role in ("user", "system"):
                at -= 1
            self.messages.insert(at or len(self.messages), message)
        elif at and self.messages[-1].role == message.role:
            self.messages[-1].parts += message.parts
        elif message.parts:
            self.messages.append(message)


def untranslatable(field: str) -> InvalidRequest:
    problem = "Cannot be translated, and this route does not serve the request's own protocol."
    return InvalidRequest({field: problem})
