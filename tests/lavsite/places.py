"""Every path that LAV serves, so that a new one is covered without being listed."""

import re

from django.urls import URLResolver, get_resolver

from verifier.web.live.routing import websocket_urlpatterns

GATEWAY = [
    "/v1/chat/completions",
    "/v1/messages",
    "/v1/responses",
    "/v1/models",
    "/v1/embeddings",
    "/r/upstream/v1/chat/completions",
]
STATIC = "/static/css/base.css"
TOKEN = "correct-horse-battery-staple"


def _paths(patterns, prefix="/"):
    for entry in patterns:
        path = prefix + re.sub(r"<[^>]+>", "1", str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from _paths(entry.url_patterns, path)
        else:
            yield path


def http_paths():
    return [*_paths(get_resolver().url_patterns), *GATEWAY, "/mcp", STATIC, "/no-such-page/"]


def socket_paths():
    return list(_paths(websocket_urlpatterns))
