"""Which candidates are the same answer, so that no verdict is spent on telling them apart."""

import hashlib
import json
from decimal import Decimal

from verifier.core.actions.effects import SHELLS
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.reply import Reply
from verifier.core.wire.thinking import with_thinking_apart

#: In a shell call these are captions for the user. In another call they may be the content.
_CAPTIONS = ("description", "justification")


def fingerprint(reply: Reply) -> str:
    """Equal for the same tool calls, whatever is said around them, or else for the same text.

    Reasoning, call ids, and the spacing and key order of JSON make no difference. An answer that
    was cut off or refused never equals one that was not.
    """
    text = with_thinking_apart(reply).text.strip()
    ending = [reply.finish == "length", reply.declined]
    try:
        calls = [(call.name, _arguments(call)) for call in reply.tool_calls]
        identity = _written([calls, "" if calls else _parsed(text), ending])
    except RecursionError:
        identity = repr([[(c.name, c.arguments) for c in reply.tool_calls], text, ending])
    return hashlib.sha256(identity.encode()).hexdigest()


def _written(value: object) -> str:
    # Fractions are kept as decimals, since as floats two different long ones would be equal.
    return json.dumps(value, sort_keys=True, default=repr)


def _arguments(call: ToolCall) -> object:
    arguments = _parsed(call.arguments)
    if isinstance(arguments, dict) and call.name in SHELLS:
        return {name: value for name, value in arguments.items() if name not in _CAPTIONS}
    return arguments


def _parsed(text: str) -> object:
    """The object or array that the text spells, or else the text."""
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return json.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError):
        return text
