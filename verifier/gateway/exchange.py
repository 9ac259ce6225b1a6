"""One HTTP exchange with a client, over plain ASGI."""

import re
from collections.abc import Mapping
from io import BytesIO
from typing import Any

from django.conf import settings

from verifier.core.errors import LavError, TooLarge, UpstreamRefusal
from verifier.core.llm.upstream import CREDENTIAL_HEADERS
from verifier.core.routes.route import Account
from verifier.core.runs.record import RunRecord
from verifier.core.wire.codec import encode
from verifier.core.wire.protocol import Protocol, Replayer
from verifier.gateway.asgi_types import Receive, Send

EVENT_STREAM = "text/event-stream"

_HOP_BY_HOP = r"connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|content-length"
_NOT_SENT_UPSTREAM = re.compile(
    rf"{_HOP_BY_HOP}|host|expect|accept-encoding|cookie|origin|referer|sec-.*|forwarded"
    r"|x-forwarded-.*|x-real-ip|x-lav-(?!via).*"
    # What a proxy in front of LAV adds: its users' logins, and marks that a CDN takes for a loop.
    r"|cf-(?!aig-|access-client-).*|cdn-loop|true-client-ip|x-amzn-oidc-.*|x-auth-request-.*"
)
_NAMES_ACCOUNT = re.compile(
    r"auth|(?<!idempotency.)key|token|organization|project|workspace|account|tenant|^cf-access-"
    r"|^anthropic-beta$"  # an OAuth token works only with its flag
)
_NOT_SENT_BACK = re.compile(
    rf"{_HOP_BY_HOP}|content-encoding|set-cookie|access-control-.*|server|date|alt-svc"
    r"|strict-transport-security|content-security-policy|x-lav-.*"
)
_OWN_HEADERS = {
    "x-accel-buffering": "no",  # or nginx would hold back keep-alives
    # A provider's bytes share the dashboard's origin, so a browser must never run them.
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
}


class Exchange:
    def __init__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self.query: str = scope["query_string"].decode("latin-1")
        self.headers: dict[str, str] = {}
        for raw_name, raw_value in scope["headers"]:
            name, value = raw_name.decode("latin-1"), raw_value.decode(errors="replace")
            self.headers[name] = f"{self.headers[name]},{value}" if name in self.headers else value
        self.record: RunRecord | None = None
        #: Knows how to end a stream that has started, should something then fail.
        self.replayer: Replayer | None = None
        self.started = False
        self.finished = False
        self._receive = receive
        self._send = send

    def account(self, protocol: Protocol) -> Account:
        sent = (self.headers.get(name, "") for name in CREDENTIAL_HEADERS)
        keys = (re.sub(r"(?i)^bearer\b", "", value).strip() for value in sent)
        headers = tuple(
            (name, value)
            for name, value in self.headers.items()
            if _NAMES_ACCOUNT.search(name) and not _NOT_SENT_UPSTREAM.fullmatch(name)
        )
        # Azure refuses a call without it.
        version = (pair for pair in self.query.split("&") if pair.startswith("api-version="))
        return Account(next(filter(None, keys), ""), protocol.name, headers, next(version, ""))

    @property
    def upstream_headers(self) -> dict[str, str]:
        return {n: v for n, v in self.headers.items() if not _NOT_SENT_UPSTREAM.fullmatch(n)}

    async def read(self) -> bytes:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body = BytesIO()
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise ConnectionAbortedError
            body.write(message.get("body", b""))
            if body.tell() > limit:
                raise TooLarge({"body": f"Must be at most {limit >> 20} MB."})
            if not message.get("more_body"):
                return body.getvalue()

    async def disconnect(self) -> None:
        """Returns when the client has gone. Call it after `read`."""
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def start(self, status: int, provided: Mapping[str, str], **own: str) -> None:
        """`provided` are the provider's headers; `own` are LAV's, with _ for -."""
        headers = {n: v for n, v in provided.items() if not _NOT_SENT_BACK.fullmatch(n)}
        headers |= _OWN_HEADERS | {name.replace("_", "-"): own[name] for name in own}
        if self.record:
            headers |= _run_headers(self.record)
        self.started = True
        encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})

    async def write(self, data: bytes) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": True})

    async def finish(self, data: bytes = b"") -> None:
        self.finished = True
        await self._send({"type": "http.response.body", "body": data})

    async def send_json(self, status: int, body: bytes, provided: Mapping[str, str]) -> None:
        await self.start(
            status, provided, content_type="application/json", content_length=str(len(body))
        )
        await self.finish(body)

    async def fail(self, error: LavError, protocol: Protocol) -> None:
        """Ends the exchange with an error, however far it has got."""
        if self.finished:
            return
        if self.started:
            # The blank line ends any event that was cut short.
            await self.finish(b"\n\n" + self.replayer.fail(error) if self.replayer else b"")
        elif isinstance(error, UpstreamRefusal) and error.headers:
            await self.start(error.status, error.headers, content_length=str(len(error.body)))
            await self.finish(error.body)
        else:
            wait = error.retry_after
            headers = {} if wait is None else {"retry-after": str(round(wait))}
            await self.send_json(error.status, encode(protocol.error_body(error)), headers)


def _run_headers(record: RunRecord) -> dict[str, str]:
    """A stream's headers may go out while it is judged. A pass-through has its reason by then."""
    headers = {"x-lav-run": record.id}
    outcome = "passthrough" if record.outcome == "running" else record.outcome
    if record.reason:
        headers["x-lav-outcome"] = f"{outcome}; reason={record.reason}"
    elif record.outcome != "running":
        headers["x-lav-outcome"] = outcome
    return headers
