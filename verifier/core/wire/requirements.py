"""What a request demands of its answer, whichever protocol carried it."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

Schema = dict[str, Any]
ToolChoice = Literal["auto", "none", "required"]


class Requirements(Struct, frozen=True, kw_only=True):
    #: An answer without tool calls must be JSON.
    json: bool = False
    schema: Schema | None = None  # which that JSON must fit
    #: The tools that the client runs, by `ToolCall.name`, with their arguments' schemas. None
    #: is for a custom or built-in tool, whose arguments need not even be JSON.
    tools: dict[str, Schema | None] = {}
    #: Tools that are not listed may be called too, under names that only the provider knows.
    unlisted_tools: bool = False
    tool_choice: ToolChoice = "auto"
    allowed_tools: tuple[str, ...] = ()  # if any, `tool_choice` allows only these
    parallel_calls: bool = True


def member(value: Any, *path: str) -> Any:
    """None where the path is missing. A malformed field is for the provider to refuse."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_schema(value: Any) -> Schema | None:
    return value if isinstance(value, dict) else None


def names(values: Iterable[Any]) -> tuple[str, ...]:
    return tuple(value for value in values if isinstance(value, str) and value)


def tool_choice(mode: Any, *, hosted_tools: bool) -> ToolChoice:
    """A tool that the provider runs satisfies "required" too, and its call is not in a reply."""
    if mode == "none":
        return "none"
    return "required" if mode in ("required", "any") and not hosted_tools else "auto"
