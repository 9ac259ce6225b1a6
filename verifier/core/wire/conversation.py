"""A request as people and the verifier read it, whichever protocol carried it."""

from typing import Literal

from msgspec import Struct

Role = Literal["system", "user", "assistant", "tool"]


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: str  # as the model wrote them, usually JSON


class Tool(Struct, frozen=True):
    name: str
    description: str = ""
    parameters: str = ""  # a JSON schema


class Turn(Struct, frozen=True, omit_defaults=True):
    role: Role
    text: str = ""
    images: tuple[str, ...] = ()  # data: or remote URLs
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""  # on a tool turn, the call that it answers


class Conversation(Struct, frozen=True):
    turns: tuple[Turn, ...] = ()
    system: str = ""  # the leading system text; later system messages are turns
    tools: tuple[Tool, ...] = ()

    @classmethod
    def of(cls, prompt: str) -> "Conversation":
        return cls(turns=(Turn("user", prompt),))

    @property
    def task_index(self) -> int | None:
        """The newest turn in which the user, rather than a tool or the harness, said something."""
        said = [i for i, turn in enumerate(self.turns) if turn.role == "user"]
        return said[-1] if said else None

    @property
    def task(self) -> str:
        index = self.task_index
        return "" if index is None else self.turns[index].text
