"""Checks on a client's request. They stop only what no provider would take."""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from verifier.core.errors import InvalidRequest
from verifier.core.wire.codec import encode
from verifier.core.wire.protocol import Json

T = TypeVar("T")

MOST_MESSAGES = 100_000

_TYPE_NAMES = {str: "a string", bool: "true or false", list: "a list", dict: "an object"}


def check_fields(body: Json, required: str = "", **types: type | tuple[type, ...]) -> None:
    """Fields that are given must have these types, and `required` must not be empty."""
    problems = {}
    for name, allowed in ({"model": str, "stream": bool, "tools": list} | types).items():
        if body.get(name) is not None and not isinstance(body[name], allowed):
            kinds = allowed if isinstance(allowed, tuple) else (allowed,)
            problems[name] = f"Must be {' or '.join(_TYPE_NAMES[kind] for kind in kinds)}."
    if required and not body.get(required):
        problems.setdefault(required, "Must hold at least one message.")
    for name in ("messages", "input"):
        if isinstance(body.get(name), list) and len(body[name]) > MOST_MESSAGES:
            problems[name] = f"Must have at most {MOST_MESSAGES:,} entries."
    if problems:
        raise InvalidRequest(problems)


def parse(value: Any, shape: type[T], field: str = "") -> T:
    """`value`, which sits at `field` of the request, as a `shape`."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        name = (field + path.rstrip("`")).lstrip(".") or "body"
        raise InvalidRequest({name: f"{problem}."}) from None


def objects(value: Any) -> Iterator[Json]:
    """The objects in what should be a list of them."""
    if isinstance(value, list):
        yield from (entry for entry in value if isinstance(entry, dict))


def has_tool_outside(body: Json, harmless: tuple[str, ...]) -> bool:
    """Whether a tool's type starts with none of `harmless`. An unknown tool may act."""
    kinds = (str(tool.get("type") or "custom") for tool in objects(body.get("tools")))
    return any(not kind.startswith(harmless) for kind in kinds)


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else encode(value).decode()
