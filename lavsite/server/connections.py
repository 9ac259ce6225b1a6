"""Daphne's HTTP connections, with a bound on what they hold in each direction."""

import asyncio
import time
from http import HTTPStatus
from io import BytesIO
from typing import Any
from weakref import WeakSet

from daphne.http_protocol import HTTPFactory, WebRequest
from django.conf import settings
from twisted.web.http import HTTPChannel

from lavsite.access.refusals import refusal
from verifier.core.errors import TooLarge

#: With more than this unsent, the application waits for the reader.
MOST_UNSENT = 1024 * 1024
STUCK_SECONDS = 60.0
#: Most clients finish sending before they read a refusal, and would miss it if cut off at once.
LINGER_SECONDS = 10


class Request(WebRequest):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._parsePOSTFormSubmission = False  # Django does, once the guard has let it in

    def gotLength(self, length: int | None) -> None:
        # Twisted would put a large body in a temporary file, which a full disk refuses.
        self.content = BytesIO()
        if (length or 0) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            self.channel.refuse_body()

    def handleContentChunk(self, data: bytes) -> None:
        if self.content.tell() + len(data) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            self.content = BytesIO()
            self.channel.refuse_body()
        else:
            self.content.write(data)

    def process(self) -> None:
        if not self.channel.refused:
            super().process()
            self.content.close()  # daphne has copied it to the application's queue


class Channel(HTTPChannel):
    refused = False
    has_answered = False
    opened = 0.0

    def requestDone(self, request: Request) -> None:
        self.has_answered = True
        super().requestDone(request)  # type: ignore[no-untyped-call]

    def dataReceived(self, data: bytes) -> None:
        if not self.refused:
            super().dataReceived(data)  # type: ignore[no-untyped-call]

    def refuse_body(self: Any) -> None:
        self.refused = True
        megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        error = TooLarge({"body": f"Must be at most {megabytes} MB."})
        status, headers, body = refusal(error, self._path.decode("latin-1"))
        lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode(), b"connection: close"]
        lines += [b": ".join(header) for header in headers]
        self.transport.write(b"\r\n".join([*lines, b"", body]))
        self.callLater(LINGER_SECONDS, self.transport.abortConnection)

    def _send100Continue(self) -> None:
        if not self.refused:
            super()._send100Continue()  # type: ignore[no-untyped-call]


class Factory(HTTPFactory):  # type: ignore[misc]
    protocol = Channel

    def __init__(self, server: object) -> None:
        super().__init__(server)
        self.channels = WeakSet[Any]()

    def buildProtocol(self, addr: object) -> Any:
        channel = super().buildProtocol(addr)
        channel.requestFactory, channel.opened = Request, time.monotonic()
        self.channels.add(channel)
        return channel

    def log(self, request: Request) -> None:
        """Twisted would format an access log line that daphne throws away."""


def unsent(transport: Any) -> int:
    if transport is None or not transport.connected:
        return 0
    return int(len(transport.dataBuffer) - transport.offset + transport._tempDataLen)


async def wait_for_reader(transport: Any) -> None:
    """Returns once little is unsent. A reader that takes nothing for too long is cut off."""
    least, progressed = unsent(transport), time.monotonic()
    while (now_unsent := unsent(transport)) > MOST_UNSENT:
        if now_unsent < least:
            least, progressed = now_unsent, time.monotonic()
        elif time.monotonic() - progressed > STUCK_SECONDS:
            transport.abortConnection()
            return
        await asyncio.sleep(0.01)
