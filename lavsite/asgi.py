"""The ASGI application: the gateway, MCP, static files and websockets beside Django's pages."""

import os

from django.core.asgi import get_asgi_application

from verifier.gateway.asgi_types import Receive, Scope, Send

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lavsite.settings")
pages = get_asgi_application()

# These import models, so they follow Django's set-up.
from lavsite.access.guard import Guard  # noqa: E402
from lavsite.routing import Router, start_runtime  # noqa: E402

_guarded = Guard(Router(pages))


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    await start_runtime()  # daphne sends no lifespan events
    await _guarded(scope, receive, send)
