"""Why a request is turned away, and how each kind of caller is told."""

import json
import math
from collections.abc import Iterable
from typing import NamedTuple

from verifier.core.errors import LavError
from verifier.gateway.app import handles, protocol_of


class Unauthorized(LavError):
    status = 401
    code = "invalid_token"


class Throttled(LavError):
    status = 429
    code = "too_many_wrong_tokens"
    retry_after = 10.0


class Response(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes = b""


def is_page(path: str) -> bool:
    return not (handles(path) or path.startswith(("/api/", "/mcp", "/metrics")))


def refusal(error: LavError, path: str, header_names: Iterable[bytes] = ()) -> Response:
    if is_page(path):
        kind, body = b"text/plain; charset=utf-8", f"{error}\n".encode()
    else:
        if handles(path):
            sent = {name.decode("latin-1"): "" for name in header_names}
            content = protocol_of(path, sent).error_body(error)
        else:
            content = {"error": {"message": str(error), "code": error.code, "fields": {}}}
        kind, body = b"application/json", json.dumps(content).encode()
    headers = [
        (b"content-type", kind),
        (b"content-length", b"%d" % len(body)),
        (b"x-content-type-options", b"nosniff"),
    ]
    if isinstance(error, Unauthorized):
        headers.append((b"www-authenticate", b'Bearer realm="LAV"'))
    if error.retry_after:
        headers.append((b"retry-after", b"%d" % math.ceil(error.retry_after)))
    return Response(error.status, headers, body)
