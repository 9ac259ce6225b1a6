from typing import Any, cast

from django.urls import path

from verifier.web.live.consumers import RunsConsumer, StatusConsumer

# Django's types know only views, not ASGI applications.
websocket_urlpatterns: list[Any] = [
    path("ws/runs", cast(Any, RunsConsumer.as_asgi())),
    path("ws/status", cast(Any, StatusConsumer.as_asgi())),
]
