"""A model's answer, whichever protocol carried it."""

from operator import add
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from verifier.core.wire.conversation import ToolCall

Finish = Literal["stop", "tool_calls", "length", "filtered"]


class Usage(Struct, frozen=True):
    """Tokens of one or more calls. `input` includes the cache's; `output` includes reasoning."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_write: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))

    @property
    def total(self) -> int:
        return self.input + self.output


class Token(Struct, frozen=True):
    """A sampled token, and the likeliest tokens for its place with their log probabilities."""

    text: str
    alternatives: tuple[tuple[str, float], ...] = ()


class Reply(Struct, frozen=True):
    text: str = ""
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    finish: Finish = "stop"
    usage: Usage = Usage()
    # Logprobs of the reasoning, then of the text. Read only for LAV's own questions.
    tokens: tuple[Token, ...] = ()
    refusal: bool = False  # the provider marked the answer as the model's refusal

    @property
    def declined(self) -> bool:
        """Whether the model or the provider's filter would not answer."""
        return self.refusal or self.finish == "filtered"
