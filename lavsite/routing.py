"""Hands each connection to the part of LAV that serves it."""

import asyncio
import gc
from importlib import import_module
from typing import Any, cast

from channels.routing import URLRouter
from django.conf import settings
from django.urls import re_path
from servestatic import ServeStaticASGI

from lavsite import monitoring
from verifier.gateway.app import gateway, handles
from verifier.gateway.asgi_types import Application, Receive, Scope, Send
from verifier.services.runtime import get_runtime
from verifier.web.live.routing import websocket_urlpatterns


async def start_runtime() -> None:
    runtime = get_runtime()
    if monitoring.observe not in runtime.engine.listeners:
        runtime.engine.listeners.append(monitoring.observe)
    await runtime.start(serving=True)


class Router:
    def __init__(self, pages: Any) -> None:
        self._pages = pages
        self._mcp: Application | None = None
        any_other: Any = re_path("", cast(Any, _not_found))
        self._sockets: Any = URLRouter([*websocket_urlpatterns, any_other])
        # Browsers ask again each time and mostly get a 304, so an upgrade shows at once.
        self._static = ServeStaticASGI(
            _not_found,
            root=settings.STATICFILES_DIRS[0],
            prefix=settings.STATIC_URL,
            autorefresh=True,
            max_age=0,
            allow_all_origins=False,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        if scope["type"] == "websocket":
            await self._sockets(scope, receive, send)
        elif handles(path):
            await gateway(scope, receive, send)
        elif path in ("/mcp", "/mcp/"):
            await (self._mcp or await self._load_mcp())(scope, receive, send)
        elif path.startswith(settings.STATIC_URL):
            await self._static(scope, receive, send)
        else:
            await self._pages(scope, receive, send)

    async def _load_mcp(self) -> Application:
        # The import takes over a second, which streams in flight must not wait for.
        mcp: Application = (await asyncio.to_thread(import_module, "lavsite.mcp.app")).application
        gc.freeze()  # its modules would make each collection take eight times as long
        self._mcp = mcp
        return mcp


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
    else:
        await send({"type": "http.response.start", "status": 404, "headers": []})
        await send({"type": "http.response.body"})
