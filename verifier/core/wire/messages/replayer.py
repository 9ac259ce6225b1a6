"""Writes an Anthropic Messages stream to a client."""

from collections.abc import Sequence

from verifier.core.errors import LavError
from verifier.core.wire.codec import encode
from verifier.core.wire.protocol import Frame, Json, Replayer
from verifier.core.wire.refusals import provider_error

_PING = Frame("ping", '{"type": "ping"}').encode()
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def error_body(error: LavError) -> Json:
    kind = _ERROR_TYPES.get(
        error.status, "invalid_request_error" if error.status < 500 else "api_error"
    )
    return {"type": "error", "error": {"type": kind, "message": str(error)} | provider_error(error)}


class MessagesReplayer(Replayer):
    def keep_alive(self) -> bytes:
        return _PING

    def replay(self, frames: Sequence[Frame]) -> bytes:
        return b"".join(map(Frame.encode, frames))

    def fail(self, error: LavError) -> bytes:
        return Frame("error", encode(error_body(error)).decode()).encode()
