"""A seal carries a provider's own reasoning state through a client of another protocol.

It sits where the client expects a signature, and the client replays it. It is opened only for the
model that it came from, and is taken out of a request that goes upstream untranslated.
"""

import base64
import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from verifier.core.routes.route import Target
from verifier.core.wire.bodies import BodyPart, joined_parts
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.protocol import Json
from verifier.core.wire.requirements import member
from verifier.core.wire.signatures import SEAL_PREFIX, is_seal

EMPTY_SEAL = SEAL_PREFIX
REMEMBERED_BYTES = 32 * 2**20


def origin_of(target: Target, protocol: str) -> str:
    place = [target.route.base_url(protocol), protocol, target.model]
    return hashlib.sha256(encode(place)).hexdigest()[:16]


def seal(state: Json, origin: str) -> str:
    return f"{SEAL_PREFIX}{origin}:{base64.b64encode(encode(state)).decode()}"


def unseal(sealed: str, origin: str) -> Json:
    """Empty for another model's seal, or a damaged one."""
    prefix = f"{SEAL_PREFIX}{origin}:"
    try:
        state = decode(base64.b64decode(sealed[len(prefix) :])) if sealed.startswith(prefix) else {}
    except ValueError:
        return {}
    return state if isinstance(state, dict) else {}


def turns_without_seals(parts: Sequence[BodyPart]) -> tuple[str, bytes] | None:
    """The field that holds a request's turns, and those without sealed reasoning, if any has it."""
    if not any(SEAL_PREFIX.encode() in joined_parts([part]) for part in parts):
        return None
    try:
        body = decode(joined_parts(parts))
    except ValueError:  # an upload
        return None
    field = "messages" if member(body, "messages") else "input"
    if not isinstance(turns := member(body, field), list):
        return None
    kept = [stripped for turn in turns for stripped in _stripped(turn)]
    return None if kept == turns else (field, encode(kept))


def _stripped(turn: Any) -> list[Any]:
    if _is_sealed(turn):
        return []
    for field in ("content", "reasoning_details"):
        entries = turn.get(field) if isinstance(turn, dict) else None
        if isinstance(entries, list) and any(map(_is_sealed, entries)):
            turn = turn | {field: [entry for entry in entries if not _is_sealed(entry)]}
            if not turn[field]:
                if field == "content":
                    return []
                del turn[field]
    return [turn]


def _is_sealed(entry: Any) -> bool:
    fields = ("signature", "data", "encrypted_content")
    return isinstance(entry, dict) and any(is_seal(entry.get(field)) for field in fields)


class SealMemory:
    """The seals of recent tool calls. Most Chat Completions clients replay only the calls."""

    def __init__(self) -> None:
        self._seals = OrderedDict[tuple[str, str], list[str]]()
        self._size = 0

    def keep(self, owner: str, call_id: str, seals: list[str]) -> None:
        replaced = self._seals.pop((owner, call_id), [])
        self._seals[owner, call_id] = seals
        self._size += sum(map(len, seals)) - sum(map(len, replaced))
        while self._size > REMEMBERED_BYTES:
            self._size -= sum(map(len, self._seals.popitem(last=False)[1]))

    def recall(self, owner: str, call_id: str) -> list[str]:
        return self._seals.get((owner, call_id), [])
