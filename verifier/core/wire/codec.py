"""JSON as it travels between clients, LAV and providers."""

import re
from typing import Any

import msgspec

from verifier.core.errors import InvalidRequest

encode = msgspec.json.encode

MAX_DEPTH = 200
_TOO_DEEP = f"JSON is nested too deeply; the limit is {MAX_DEPTH} levels"

# Matches other escapes too, so that an escaped backslash is never read as the start of one.
_ESCAPE = re.compile(
    rb"\\(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2})|.)", re.IGNORECASE
)


def decode(data: bytes | str, shape: Any = Any) -> Any:
    """Raises ValueError for anything but JSON.

    Agents cut tool output in the middle of an emoji. The half that is left cannot be stored or
    encoded, so it becomes U+FFFD.
    """
    try:
        try:
            return msgspec.json.decode(data, type=shape)
        except msgspec.DecodeError:
            raw = data.encode() if isinstance(data, str) else data
            repaired = _ESCAPE.sub(lambda m: rb"\ufffd" if m[1] else m[0], raw)
            return msgspec.json.decode(repaired, type=shape)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def is_json(text: str) -> bool:
    try:
        decode(text)
    except ValueError:
        return False
    return True


def decode_request(data: bytes) -> dict[str, Any]:
    try:
        body = decode(data)
    except ValueError as error:
        raise InvalidRequest({"body": f"{error}."}) from None
    if not isinstance(body, dict):
        raise InvalidRequest({"body": "Must be a JSON object."})
    if _is_too_deep(body):
        raise InvalidRequest({"body": f"{_TOO_DEEP}."})
    return body


def _is_too_deep(body: dict[str, Any]) -> bool:
    """What only just fits the stack here would overflow it where it is stored or shown."""
    level: list[Any] = [body]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) is dict or type(inner) is list
        ]
        if not level:
            return False
    return True
