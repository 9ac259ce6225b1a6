"""Daphne's HTTP connections, with a bound on what they hold in each direction."""

import asyncio
import time
from http import HTTPStatus
from io import BytesIO
from typing import Any
from weakref import WeakSet

from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings
from twisted.web.http import HTTPChannel

from lavsite.access.refusals import refusal
from verifier.core.errors import TooLarge

#: With more than this unsent, the application waits for the reader.
MOST_UNSENT = 1024 * 1024
STUCK_SECONDS = 60.0
#: Most clients finish sending before they read a refusal, and would miss it if cut off at once.
LINGER_SECONDS = 10
MOST_URL_BYTES = 16 * 1024
MOST_HEADER_BYTES = 64 * 1024
MOST_HEADERS = 500
#: A page sends only the ids of the runs that it follows.
MOST_WEBSOCKET_BYTES = 64 * 1024


class UrlTooLong(TooLarge):
    status = 414


class HeadersTooLarge(TooLarge):
    status = 431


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
    # Past its own limits, Twisted drops the connection without a word. These are never reached.
    totalHeadersSize = 2 * MOST_HEADER_BYTES
    maxHeaders = 2 * MOST_HEADERS
    MAX_LENGTH = MOST_HEADER_BYTES
    refused = False
    has_answered = False
    opened = 0.0

    def requestDone(self, request: Request) -> None:
        self.has_answered = True
        super().requestDone(request)  # type: ignore[no-untyped-call]

    def dataReceived(self, data: bytes) -> None:
        if not self.refused:
            super().dataReceived(data)  # type: ignore[no-untyped-call]

    def lineReceived(self, line: bytes) -> None:
        if self.refused:
            return
        if self.requests:
            size, count = self._receivedHeaderSize + len(line), self._receivedHeaderCount
            is_too_much = size > MOST_HEADER_BYTES or count >= MOST_HEADERS
        else:
            is_too_much = len(line) > MOST_URL_BYTES
        if is_too_much:
            self.lineLengthExceeded(line)
        else:
            super().lineReceived(line)  # type: ignore[no-untyped-call]

    def lineLengthExceeded(self: Any, line: bytes) -> None:
        if self.requests:
            limit = f"Must be at most {MOST_HEADER_BYTES >> 10} KB and {MOST_HEADERS} lines."
            self._refuse(HeadersTooLarge({"headers": limit}), self._path)
        else:
            error = UrlTooLong({"url": f"Must be at most {MOST_URL_BYTES >> 10} KB."})
            self._refuse(error, line[:MOST_URL_BYTES].partition(b" ")[2])

    def refuse_body(self: Any) -> None:
        megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        self._refuse(TooLarge({"body": f"Must be at most {megabytes} MB."}), self._path)

    def _refuse(self: Any, error: TooLarge, url: bytes) -> None:
        if self.refused:
            return
        self.refused = True
        status, headers, body = refusal(error, url.partition(b"?")[0].decode("latin-1"))
        lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode(), b"connection: close"]
        lines += [b": ".join(header) for header in headers]
        self.transport.write(b"\r\n".join([*lines, b"", body]))
        self.callLater(LINGER_SECONDS, self.transport.abortConnection)

    def _send100Continue(self) -> None:
        if not self.refused:
            super()._send100Continue()  # type: ignore[no-untyped-call]


class Socket(WebSocketProtocol):  # type: ignore[misc]
    """Autobahn's own limit on a message applies to what LAV sends too, which can be whole runs."""

    failByDrop = False  # so that the client reads the close code

    def onMessageFrameBegin(self, length: int) -> None:
        super().onMessageFrameBegin(length)
        if self.message_data_total_length > MOST_WEBSOCKET_BYTES and not self.failedByMe:
            reason = f"A message must be at most {MOST_WEBSOCKET_BYTES >> 10} KB."
            self._fail_connection(self.CLOSE_STATUS_CODE_MESSAGE_TOO_BIG, reason)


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
