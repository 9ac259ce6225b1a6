"""Gives a provider's error the shape, and the signs, by which the client knows what to do."""

import math

from verifier.core.errors import LavError, UpstreamRefusal
from verifier.core.wire.codec import encode
from verifier.core.wire.protocol import Protocol
from verifier.core.wire.refusals import error_message, is_context_overflow, provider_error

_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}
_TOO_LONG = "prompt is too long"


def reshape(error: UpstreamRefusal, client: Protocol) -> None:
    said = error_message(error.body)
    code = provider_error(error).get("code")
    if error.status != 429 and is_context_overflow(said):
        # Codex compacts its conversation on this code, and Claude Code on these words.
        code = "context_length_exceeded"
        said = said if _TOO_LONG in said else f"{_TOO_LONG}: {said}"
    plain = LavError(detail=said)
    plain.status = error.status
    plain.code = code if isinstance(code, str) else _CODES.get(error.status, error.code)
    error.body = encode(client.error_body(plain))
    if error.headers:
        error.headers["content-type"] = "application/json"
        if error.retry_after is not None:
            error.headers.setdefault("retry-after", str(math.ceil(error.retry_after)))
