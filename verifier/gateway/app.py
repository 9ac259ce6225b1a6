"""The gateway, a plain ASGI application: a Django view would hold a thread for each stream."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

from verifier.core.errors import InvalidRequest, LavError, RouteLoop
from verifier.core.llm.upstream import VIA_HEADER
from verifier.core.wire.protocol import Protocol
from verifier.core.wire.protocols import CHAT, MESSAGES, PROTOCOLS
from verifier.gateway.asgi_types import Receive, Send
from verifier.gateway.completions import complete
from verifier.gateway.endpoints import list_models, relay_other
from verifier.gateway.exchange import Exchange
from verifier.services.runtime import get_runtime

log = logging.getLogger(__name__)

# Anthropic's SDKs add /v1 themselves, so a base URL that ends in it arrives with two.
_PATH = re.compile(r"(?:/r/(?P<route>[^/]+))?(?:/v1)+(?P<rest>/.*)?", re.DOTALL)
_BY_PATH = {protocol.path: protocol for protocol in PROTOCOLS.values()}


def handles(path: str) -> bool:
    return _PATH.fullmatch(path) is not None


def protocol_of(path: str, headers: Mapping[str, str]) -> Protocol:
    """The protocol in which the caller of a gateway path expects errors."""
    rest = split_path(path)[1]
    usual = MESSAGES if "anthropic-version" in headers else CHAT
    return next((_BY_PATH[own] for own in _BY_PATH if rest.startswith(own)), usual)


def refuse_own_call(via: str) -> None:
    if via and get_runtime().config.current.identity in via:
        raise RouteLoop("This route points back at LAV itself. Give it the provider's URL.")


async def gateway(scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
    """Nothing may escape: after one exception in a started response, daphne leaks requests."""
    exchange = Exchange(scope, receive, send)
    protocol = protocol_of(scope["path"], exchange.headers)
    try:
        body = await exchange.read()
        async with _until_disconnect(exchange):
            await _dispatch(exchange, protocol, scope["path"], body)
    except ConnectionAbortedError:
        pass
    except LavError as error:
        await exchange.fail(error, protocol)
    except Exception:
        run_id = exchange.record.id if exchange.record else ""
        log.exception("The gateway failed", extra={"run": run_id})
        await exchange.fail(LavError("LAV failed on this request. Its log says why."), protocol)


def split_path(path: str) -> tuple[str, str]:
    """The route that it names, if any, and the path below /v1."""
    match = _PATH.fullmatch(path)
    return (match["route"] or "", (match["rest"] or "").rstrip("/")) if match else ("", "")


async def _dispatch(exchange: Exchange, protocol: Protocol, path: str, body: bytes) -> None:
    runtime = get_runtime()
    route, rest = split_path(path)
    refuse_own_call(exchange.headers.get(VIA_HEADER, ""))
    if rest in _BY_PATH and exchange.method == "POST":
        await complete(runtime, exchange, protocol, route, body)
    elif rest == "/models" and exchange.method == "GET":
        await list_models(runtime, exchange, protocol, route)
    elif not rest or re.search(r"\.\.|\\", rest):  # the route's key is for its API alone
        raise InvalidRequest({"path": "Must be an API path, such as /v1/chat/completions."})
    else:
        await relay_other(runtime, exchange, protocol, route, quote(rest, safe="/:@"), body)


@asynccontextmanager
async def _until_disconnect(exchange: Exchange) -> AsyncIterator[None]:
    """Cancels the block, and so every upstream call in it, when the client goes."""

    async def watch() -> None:
        await exchange.disconnect()
        if not exchange.finished:
            limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        if not limit.expired():
            raise
