"""How the gateway knows a request from an agent that `lav attempt` started.

Such an agent already runs N times, so best-of-N at each step would multiply the bill again.
"""

import re
from collections.abc import Mapping

from verifier.core.errors import InvalidRequest
from verifier.core.wire.protocol import Json, Protocol

FOLDER_PREFIX = "lav-attempt-"
HEADER = "x-lav-attempt"
_FOLDER = re.compile(rf"{FOLDER_PREFIX}\w{{8}}[/\\]\d")


def marking_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Claude Code and Anthropic's SDKs send the headers that this variable lists."""
    name = "ANTHROPIC_CUSTOM_HEADERS"
    return {name: "\n".join(filter(None, [environment.get(name), f"{HEADER}: 1"]))}


def is_from_attempt(headers: Mapping[str, str], raw: bytes, protocol: Protocol, body: Json) -> bool:
    """By the header, or by the working folder that an agent's harness tells its model.

    Users' words and tools' output do not count: any session may come across such a path.
    """
    if HEADER in headers:
        return True
    if FOLDER_PREFIX.encode() not in raw:
        return False
    try:
        conversation = protocol.conversation(body)
    except InvalidRequest:
        return False
    notes = (turn.text for turn in conversation.turns if turn.role == "system")
    return any(map(_FOLDER.search, (conversation.system, *notes)))
