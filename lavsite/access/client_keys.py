"""Recognizes a client key, and lists all that one may call."""

import re
from collections.abc import Collection
from contextlib import suppress

from channels.db import database_sync_to_async
from django.db import Error

from lavsite.access.refusals import Unauthorized
from verifier.core.wire.protocols import PROTOCOLS
from verifier.gateway.app import handles, split_path
from verifier.gateway.asgi_types import Scope
from verifier.services.runtime import get_runtime
from verifier.storage.keys.models import KEY_PREFIX, ClientKey, digest_of
from verifier.storage.keys.requester import Forbidden

_PREFIX = KEY_PREFIX.encode()
_ANSWERS = "|".join(protocol.path for protocol in PROTOCOLS.values())
# The method counts: a GET of /chat/completions lists the answers that a provider has stored.
_IN_GATEWAY = re.compile(
    rf"POST ({_ANSWERS}|/messages/count_tokens|/responses/input_tokens)|GET /models(/.+)?"
)
# Sessions, picks and MCP's tools then check whose they are.
_ELSEWHERE = re.compile(
    r"POST /api/(select|progress|echo-judge|runs/\w+/pick)|(GET|PUT|DELETE) /api/sessions/.+"
    r"|GET /api/openapi\.json|(GET|POST|DELETE) /mcp/?"
)


def known_key(offered: bytes) -> ClientKey | None:
    """A revoked one too."""
    if not offered.startswith(_PREFIX):
        return None
    return get_runtime().config.current.keys_by_digest.get(digest_of(offered))


async def offered_key(offered: Collection[bytes]) -> ClientKey | None:
    key = next(filter(None, map(known_key, offered)), None)
    if key is None and any(each.startswith(_PREFIX) for each in offered):
        with suppress(Error):  # another process may have made it a moment ago
            await database_sync_to_async(get_runtime().config.refresh, thread_sensitive=False)()
        key = next(filter(None, map(known_key, offered)), None)
    return key


def check_reach(key: ClientKey, scope: Scope) -> None:
    if key.revoked:
        raise Unauthorized("This client key was revoked.")
    path = scope["path"]
    allowed, place = (_IN_GATEWAY, split_path(path)[1]) if handles(path) else (_ELSEWHERE, path)
    if scope["type"] != "http" or not allowed.fullmatch(f"{scope['method']} {place}"):
        raise Forbidden("A client key may not call this. It needs LAV's token.")
