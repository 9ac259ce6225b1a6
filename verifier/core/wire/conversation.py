"""A request as people and the verifier read it, whichever protocol carried it."""

import json
import re
from typing import Literal

from msgspec import Struct

from verifier.core.wire.codec import decode, is_json

Role = Literal["system", "user", "assistant", "tool"]

# Matches other escapes too, so that an escaped backslash is never read as the start of one.
_ESCAPES = re.compile(r"((?:\\u(?!00[0-7])[0-9a-fA-F]{4})+)|\\.")


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: str  # as the model wrote them, usually JSON

    @property
    def readable_arguments(self) -> str:
        """JSON arguments with non-ASCII characters written out. Any other text is unchanged."""
        if "\\u" not in self.arguments or not is_json(self.arguments):
            return self.arguments
        return _ESCAPES.sub(_written_out, self.arguments)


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


def _written_out(escapes: re.Match[str]) -> str:
    text = decode(f'"{escapes[1]}"') if escapes[1] else ""
    # Invisible characters, such as those that reverse the direction of text, stay visible.
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text) or escapes[0]
