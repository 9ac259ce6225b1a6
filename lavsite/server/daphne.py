"""Runs daphne in this process, from the runtime's start to a drained stop."""

import asyncio
import logging
import signal
import socket
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from daphne import server as daphne  # first, because it installs Twisted's asyncio reactor
from django.conf import settings

from lavsite import monitoring
from lavsite.asgi import application
from lavsite.routing import start_runtime
from lavsite.server.connections import MOST_UNSENT, Factory, Socket, unsent, wait_for_reader
from lavsite.server.garbage import collect_garbage
from verifier.gateway.app import handles
from verifier.gateway.asgi_types import Message, Scope
from verifier.services.runtime import get_runtime

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
FIRST_REQUEST_SECONDS = 1.0
#: A wrapper such as `uv run` passes on a signal that this process has just had itself.
ECHO_SECONDS = 0.3


class Server(daphne.Server):  # type: ignore[misc]
    def __init__(self, address: str, port: int) -> None:
        """Takes the port at once. Raises OSError if it cannot."""
        super().__init__(
            application,
            endpoints=["below"],
            signal_handlers=False,
            request_buffer_size=1024 * 1024,
            websocket_max_message_size=0,  # `Socket` has the limit
            websocket_max_frame_size=0,
            server_name="lav",
        )
        # Daphne's own endpoints only log a failure, and queue no more than 50 connections.
        self.endpoints: list[str] = []
        self._factory = Factory(self)
        self._listener = daphne.reactor.listenTCP(port, self._factory, socket.SOMAXCONN, address)
        self.port: int = self._listener.getHost().port
        self._signals: list[float] = []  # when each came
        self._requested = asyncio.Event()

    def serve(self, announced: Callable[[], AbstractContextManager[object]]) -> None:
        """Serves inside `announced()`, until a signal."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)
        life = daphne.twisted_loop.create_task(self._live(announced))
        life.add_done_callback(lambda _: self.stop())
        self.run()
        life.result()

    def create_application(self, protocol: Any, scope: Scope) -> Any:
        self._requested.set()
        # Daphne drops header names with an underscore, which Django would confuse with a hyphen.
        # The gateway does not, and some agents name their session in `session_id`.
        if scope["type"] == "http" and handles(scope["path"]):
            for name, values in protocol.requestHeaders.getAllRawHeaders():
                if b"_" in name:
                    scope["headers"].append((name.lower(), values[-1]))
        return super().create_application(protocol, scope)

    async def handle_reply(self, protocol: Any, message: Message) -> None:
        if unsent(protocol.transport) > MOST_UNSENT:
            await wait_for_reader(protocol.transport)
        await super().handle_reply(protocol, message)

    def kill_all_applications(self) -> None:
        """Done earlier, by `_cancel_handlers`, while their runs can still be recorded."""

    def _on_signal(self, number: int, frame: object) -> None:
        self._signals.append(time.monotonic())

    async def _live(self, announced: Callable[[], AbstractContextManager[object]]) -> None:
        self.ws_factory.protocol = Socket  # daphne makes its factory in `run`
        await start_runtime()
        collecting = asyncio.create_task(collect_garbage(self._requested))
        try:
            with announced():
                # Polled, since Windows has no signal handlers on the event loop.
                while not self._signals:  # noqa: ASYNC110
                    await asyncio.sleep(2 * POLL_SECONDS)
            await self._drain()
        finally:
            collecting.cancel()
            await self._cancel_handlers()
            await get_runtime().close()

    async def _drain(self) -> None:
        self._close_port()
        runs = set(monitoring.in_flight)
        if runs:
            log.info("Finishing %d run(s) before stopping. Ctrl-C stops at once.", len(runs))
        deadline = time.monotonic() + settings.LAV_DRAIN_SECONDS
        while self._signals[-1] - self._signals[0] < ECHO_SECONDS and time.monotonic() < deadline:
            if not self._close_idle_connections() and not runs & monitoring.in_flight:
                return
            await asyncio.sleep(POLL_SECONDS)

    def _close_port(self) -> None:
        """Takes the connections that are queued first: closing would reset them."""
        self._listener.stopReading()
        self._listener.numberAccepts = socket.SOMAXCONN
        self._listener.doRead()
        self._listener.connectionLost(None)

    def _close_idle_connections(self) -> bool:
        """Whether any connection still owes its client something."""
        busy = False
        for channel in list(self._factory.channels):
            transport = channel.transport
            if transport.connected and transport.protocol is channel:  # else closed, or a websocket
                # Keep new connections open: a proxy does not retry a request that it sent on one.
                is_new = time.monotonic() - channel.opened < FIRST_REQUEST_SECONDS
                awaited = is_new and not channel.has_answered
                if not awaited and all(map(_is_subscription, channel.requests)):
                    transport.loseConnection()
                busy = True
        return busy

    async def _cancel_handlers(self) -> None:
        handlers = [details.get("application_instance") for details in self.connections.values()]
        if running := [handler for handler in handlers if handler and handler.cancel()]:
            await asyncio.wait(running, timeout=5)


def _is_subscription(request: Any) -> bool:
    """An MCP client's stream for notifications, which never ends by itself."""
    return bool(request.method == b"GET" and request.path.startswith(b"/mcp"))
