"""Tool calls as people read them."""

import msgspec


def pretty_arguments(arguments: str) -> str:
    """Indented if they are JSON; numbers and the order of keys stay as the model wrote them."""
    try:
        return msgspec.json.format(arguments, indent=2)
    except (msgspec.DecodeError, RecursionError):
        return arguments
