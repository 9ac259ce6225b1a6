"""Every call to a provider goes through here: its key, its limit, its timeouts and its errors."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

import aiohttp
import httpx

from verifier.core.embedded.model import QUESTION_SLOTS, SLOTS, EmbeddedModel
from verifier.core.errors import UpstreamRefusal
from verifier.core.llm.failures import describe, refusal_of
from verifier.core.llm.limits import Limiter, Priority
from verifier.core.routes.route import Target
from verifier.core.translation.requests import Translations
from verifier.core.wire.bodies import PIECE_SIZE, BodyPart, joined_parts, pieces
from verifier.core.wire.protocol import Protocol

#: Names the LAV installations that a request has passed, so that one can see itself there.
VIA_HEADER = "x-lav-via"
CREDENTIAL_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")

CONNECT_SECONDS = 15
#: The longest timeout that a supported client has. A model may think that long in silence.
SILENCE_SECONDS = 600
LONGEST_CALL_SECONDS = 3600


@dataclass(frozen=True, kw_only=True)
class Call:
    target: Target
    protocol: Protocol
    #: Calls that differ little give their bodies in parts, and share the large ones.
    body: bytes | tuple[BodyPart, ...] = field(default=b"", repr=False)
    path: str = ""  # below the base URL; blank is the protocol's own
    query: str = ""
    method: str = "POST"
    #: The client's own, in lower case. Its credentials are used only if the route has no key.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    priority: Priority = Priority.FIRST_ANSWER
    silence_seconds: float = SILENCE_SECONDS
    total_seconds: float = LONGEST_CALL_SECONDS
    #: Told the protocol that the request was translated to, and the fields that this dropped.
    on_translated: Callable[[str, tuple[str, ...]], None] | None = None
    #: Copied by `replace`, so that a request's candidates share its translations.
    translations: Translations = field(default_factory=Translations, repr=False, compare=False)

    @property
    def parts(self) -> tuple[BodyPart, ...]:
        return (self.body,) if isinstance(self.body, bytes) else self.body


class Upstream:
    def __init__(
        self, transport: httpx.AsyncBaseTransport, local: EmbeddedModel, identity: Callable[[], str]
    ) -> None:
        self._transport = transport
        self._local = local
        self._identity = identity
        self._limiters = defaultdict[tuple[str, str], Limiter](Limiter)

    @asynccontextmanager
    async def open(
        self, call: Call, on_call: Callable[[], None] | None = None
    ) -> AsyncIterator[httpx.Response]:
        """A successful response, still unread. Leaving the block ends the call."""
        limiter = self._limiter(call)
        await limiter.acquire(call.priority)
        capabilities = call.target.route.capabilities
        try:
            if capabilities.embedded:
                call = await self._localized(call)
            if on_call:
                on_call()
            async with asyncio.timeout(call.total_seconds * capabilities.timeout_factor):
                response = await self._transport.handle_async_request(self._request(call))
                try:
                    if response.status_code >= 300:
                        raise await refusal_of(response)
                    yield response
                finally:
                    await response.aclose()
        except (UpstreamRefusal, httpx.HTTPError, aiohttp.ClientError, TimeoutError) as error:
            # Not chained: the original may hold the key, and tracebacks are logged.
            raise describe(error, call.target, None if call.path else call.protocol) from None
        finally:
            limiter.release()

    def _limiter(self, call: Call) -> Limiter:
        route = call.target.route
        lane, limit = "all", route.concurrency
        if route.capabilities.embedded:
            asks = call.priority == Priority.VERDICT
            lane, limit = ("questions", QUESTION_SLOTS) if asks else ("answers", SLOTS)
        limiter = self._limiters[route.name, lane]
        limiter.limit = limit
        return limiter

    async def _localized(self, call: Call) -> Call:
        endpoint = await self._local.endpoint(wait=True)
        route = replace(call.target.route, url=endpoint.url, key=endpoint.key)
        return replace(
            call,
            target=replace(call.target, route=route),
            headers={**call.headers, "connection": "close"},
        )

    def _request(self, call: Call) -> httpx.Request:
        route = call.target.route
        headers = dict(call.headers)
        if route.own_key:
            for name in CREDENTIAL_HEADERS:
                headers.pop(name, None)
        has_credentials = any(name in headers for name in CREDENTIAL_HEADERS)
        defaults = {"user-agent": "lav"} | call.protocol.headers(
            "" if has_credentials else call.target.key
        )
        if size := sum(map(len, call.parts)):
            defaults |= {"content-type": "application/json", "content-length": str(size)}
        headers[VIA_HEADER] = f"{headers.get(VIA_HEADER, '')} {self._identity()}".strip()
        url = route.base_url(call.protocol.name) + (call.path or call.protocol.path)
        silence = call.silence_seconds * route.capabilities.timeout_factor
        return httpx.Request(
            call.method,
            f"{url}?{call.query}" if call.query else url,
            headers=httpx.Headers(defaults | headers, encoding="utf-8"),
            content=_in_pieces(call) if size > PIECE_SIZE else joined_parts(call.parts),
            extensions={"timeout": {"connect": CONNECT_SECONDS, "read": silence}},
        )


async def _in_pieces(call: Call) -> AsyncIterator[bytes]:
    """Written whole, a large body is copied to the socket's buffer while other streams wait."""
    for part in call.parts:
        for piece in pieces(part):
            yield piece
