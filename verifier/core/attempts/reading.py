"""Tells an attempt's format by its content, and reads it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from verifier.core.attempts.atif import read_atif
from verifier.core.attempts.attempt import Attempt, attempt_of
from verifier.core.attempts.logs import read_log
from verifier.core.errors import InvalidRequest
from verifier.core.i18n import gettext as _
from verifier.core.settings.groups import MAX_CANDIDATES
from verifier.core.wire.codec import decode
from verifier.core.wire.protocol import Json
from verifier.core.wire.protocols import CHAT, MESSAGES, RESPONSES
from verifier.core.wire.requests import objects

_PATCH = re.compile(r"^(diff --git |--- .*\n\+\+\+ .*\n@@ |\*\*\* Begin Patch)", re.MULTILINE)


def read_attempts(sources: object, field: str = "attempts") -> list[Attempt]:
    """Raises InvalidRequest with every one that cannot be read."""
    if not (isinstance(sources, list | tuple) and 0 < len(sources) <= MAX_CANDIDATES):
        raise InvalidRequest({field: _("Give 1 to %s attempts.") % MAX_CANDIDATES})
    attempts, problems = [], dict[str, str]()
    for index, source in enumerate(sources):
        try:
            attempts.append(read_attempt(source, f"{field}[{index}]"))
        except InvalidRequest as error:
            problems |= error.fields
    if problems:
        raise InvalidRequest(problems)
    return attempts


def read_attempt(source: object, field: str = "attempt") -> Attempt:
    """`source` is a file's path (never a string), its text, or its parsed JSON."""
    if isinstance(source, Attempt):
        return source
    if isinstance(source, PathLike):
        try:
            text = Path(source).read_bytes().decode("utf-8-sig", errors="replace")
        except OSError as error:
            raise InvalidRequest({str(source): f"{error.strerror}."}) from None
        return replace(read_attempt(text, str(source)), name=str(source))
    try:
        attempt = _from_text(source) if isinstance(source, str) else _from_json(source)
    except InvalidRequest as error:
        raise InvalidRequest({field: str(error)}) from None
    if attempt is None:
        accepted = _(
            "Must be an ATIF trajectory, a list of chat messages, a session log of Claude Code "
            "or Codex, or a patch."
        )
        raise InvalidRequest({field: accepted})
    return attempt


def _from_text(text: str) -> Attempt | None:
    with suppress(ValueError):
        document = decode(text)
        return _from_json(document) or _from_json([document])
    # A blank file is the patch of an attempt that changed nothing.
    if not text.strip() or _PATCH.search(text):
        return Attempt(patch=text)
    lines = []
    # A log may hold warnings, and ends in half a line if its agent was killed.
    for line in text.split("\n"):
        with suppress(ValueError):
            lines.append(decode(line))
    return _from_json(list(objects(lines)))


def _from_json(value: Any) -> Attempt | None:
    if isinstance(value, Mapping):
        if "steps" in value or "trajectory" in value:
            return read_atif(dict(value))
        value = value.get("messages")
    if not (isinstance(value, list | tuple) and value and all(isinstance(v, dict) for v in value)):
        return None
    return read_log(value) or _from_messages(value)


def _from_messages(messages: Sequence[Json]) -> Attempt | None:
    """In the form of any of the three protocols."""
    if not any("role" in message for message in messages):
        return None
    blocks = [block.get("type") for m in messages for block in objects(m.get("content"))]
    if any("call_id" in message for message in messages):
        conversation = RESPONSES.conversation({"input": list(messages)})
    else:
        protocol = MESSAGES if "tool_use" in blocks or "tool_result" in blocks else CHAT
        conversation = protocol.conversation({"messages": list(messages)})
    return attempt_of(conversation.turns)
