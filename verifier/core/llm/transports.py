"""HTTP connections to providers.

Calls go straight to a transport, since an httpx client would carry one user's cookies into the
next one's call. The aiohttp transport is used because httpcore's pool is quadratic in connections.
"""

import ssl
import urllib.request
from collections.abc import AsyncIterator
from functools import cache, lru_cache

import httpx
from httpx_aiohttp import AiohttpTransport

from verifier.core.errors import UpstreamError
from verifier.core.i18n import gettext_noop

MAX_ANSWER_BYTES = 64 * 2**20
# Servers without TLS are nearby and commonly close an idle connection after five seconds.
_IDLE_SECONDS = {"http": 4.0, "https": 30.0}


class Transports(httpx.AsyncBaseTransport):
    """Picks the proxy and the pool that suit each provider."""

    def __init__(self) -> None:
        self._pools: dict[tuple[str | None, float], AiohttpTransport] = {}
        self._single_use: set[bytes] = set()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        idle_seconds = _IDLE_SECONDS[url.scheme]
        if url.netloc in self._single_use:
            request.headers["connection"] = "close"
            idle_seconds = 0
        pool = self._pool(_proxy_for(url.scheme, url.host), idle_seconds)
        response = await pool.handle_async_request(request)
        if response.headers.get("server") == "llama.cpp":
            # It loses requests that arrive on a connection just after a stream.
            self._single_use.add(url.netloc)
        assert isinstance(response.stream, httpx.AsyncByteStream)
        response.stream = _Capped(response.stream)
        return response

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()
        self._pools.clear()

    def _pool(self, proxy: str | None, idle_seconds: float) -> AiohttpTransport:
        if (proxy, idle_seconds) not in self._pools:
            self._pools[proxy, idle_seconds] = AiohttpTransport(
                verify=_ssl_context(),
                limits=httpx.Limits(max_connections=None, keepalive_expiry=idle_seconds),
                proxy=httpx.Proxy(proxy) if proxy else None,
            )
        return self._pools[proxy, idle_seconds]


class _Capped(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        room = MAX_ANSWER_BYTES
        async for chunk in self._stream:
            room -= len(chunk)
            if room < 0:
                message = gettext_noop("The answer is larger than %(limit)s MB.")
                raise UpstreamError(message, {"limit": MAX_ANSWER_BYTES >> 20})
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@lru_cache(256)
def _proxy_for(scheme: str, host: str) -> str | None:
    if host in ("127.0.0.1", "::1", "localhost") or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(scheme)
