"""Tool calls as people read them."""

import re
from itertools import accumulate

import msgspec

from verifier.core.wire.conversation import ToolCall

#: Indenting multiplies a text's size by its depth, so longer or deeper arguments stay as they are.
LONGEST_INDENTED = 200_000
DEEPEST_INDENTED = 20

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"|([][{}])')


def pretty_arguments(call: ToolCall) -> str:
    """Indented if they are JSON; numbers and the order of keys stay as the model wrote them."""
    arguments = call.readable_arguments
    if len(arguments) > LONGEST_INDENTED:
        return arguments
    try:
        compact = msgspec.json.format(arguments, indent=-1)
    except (msgspec.DecodeError, RecursionError):
        return arguments
    steps = (1 if each in "[{" else -1 for each in _STRING_OR_BRACKET.findall(compact) if each)
    too_deep = max(accumulate(steps), default=0) > DEEPEST_INDENTED
    return arguments if too_deep else msgspec.json.format(compact, indent=2)
