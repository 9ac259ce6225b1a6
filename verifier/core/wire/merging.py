"""Adds streamed fragments to a JSON object in linear time."""

from typing import Any

from verifier.core.wire.protocol import Json

# Providers repeat these on every fragment, where text would be continued.
_LABELS = frozenset({"role", "type", "format", "channel", "status"})
_OFTEN_REPEATED = frozenset({"id", "name", "signature", "thought_signature"})


class Pieces(list[str]):
    """A string that is still growing."""


def merge(target: Json, fragment: Json) -> None:
    """Continues strings and lists, merges objects, and replaces the rest unless it is null."""
    for key, new in fragment.items():
        old = target.get(key)
        if new is None:
            target.setdefault(key, None)
        elif isinstance(new, str):
            if key in _LABELS:
                target[key] = new or old
            elif isinstance(old, Pieces):
                if new and not (key in _OFTEN_REPEATED and new == "".join(old)):
                    old.append(new)
            elif isinstance(old, str) and not (key in _OFTEN_REPEATED and new == old):
                target[key] = Pieces((old, new))
            else:
                target[key] = new
        elif isinstance(new, dict) and isinstance(old, dict):
            merge(old, new)
        elif isinstance(new, list) and type(old) is list:
            old.extend(new)
        else:
            target[key] = new


def joined(value: Any) -> Any:
    """A copy of what `merge` built, as plain JSON."""
    if isinstance(value, Pieces):
        return "".join(value)
    if isinstance(value, dict):
        return {key: joined(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [joined(entry) for entry in value]
    return value
