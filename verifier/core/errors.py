"""LAV's errors. Each knows its HTTP status; a wire protocol gives it a body.

LavError
    InvalidRequest
        TooLarge
    NotFound
    Conflict
    RouteLoop
    ModelNotReady
    NoVerdict
    StorageUnavailable
    UpstreamError
        UpstreamTimeout
        Unreachable
        TlsFailure
        BrokenStream
        UpstreamRefusal
            KeyRefused
            RateLimited
        ProtocolNotServed
        NotAStream
"""

from collections.abc import Mapping
from typing import Self

from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop


class LavError(Exception):
    """An error whose message is written for the user and holds no secret.

    One that can end up on a run takes an English `message`, marked with gettext_noop, and the
    `values` of its placeholders. Text from a provider or a client goes in `detail`.
    """

    status = 500
    code = "internal_error"
    retry_after: float | None = None

    def __init__(
        self,
        message: str = "",
        values: Mapping[str, str | int] | None = None,
        *,
        detail: str = "",
        cause: Failure | None = None,
    ) -> None:
        super().__init__(message or detail)
        self.failure = Failure(self.code, message, dict(values or {}), detail, cause)

    def __str__(self) -> str:
        return str(self.failure)

    @classmethod
    def of(cls, failure: Failure) -> Self:
        """Raises a recorded failure again."""
        error = cls()
        error.failure = failure
        return error


def failure_of(error: BaseException) -> Failure:
    """The text of an unexpected error is left out, since it may hold a key."""
    if isinstance(error, LavError):
        return error.failure
    message = gettext_noop("Internal error: %(type)s.")
    return Failure(LavError.code, message, {"type": type(error).__name__})


class InvalidRequest(LavError):
    """Bad input. `fields` maps each bad field to what is wrong with it."""

    status = 400
    code = "invalid_request"

    def __init__(self, fields: Mapping[str, str]) -> None:
        self.fields = {name: str(problem) for name, problem in fields.items()}
        super().__init__(detail=" ".join(f"{name}: {why}" for name, why in self.fields.items()))


class TooLarge(InvalidRequest):
    status = 413
    code = "request_too_large"


class NotFound(LavError):
    status = 404
    code = "not_found"


class Conflict(LavError):
    """Someone else changed these values first. `current` holds what they are now."""

    status = 409
    code = "conflict"

    def __init__(self, current: Mapping[str, object]) -> None:
        self.current = dict(current)
        super().__init__(f"Changed elsewhere in the meantime: {', '.join(current)}.")


class RouteLoop(LavError):
    status = 508
    code = "route_loop"


class ModelNotReady(LavError):
    """The embedded model is being prepared, or could not be."""

    status = 503
    code = "model_not_ready"
    retry_after = 10.0


class NoVerdict(LavError):
    """The verifier gave no verdict that could be read. Only the library raises it."""

    status = 502
    code = "no_verdict"


class StorageUnavailable(LavError):
    status = 503
    code = "storage_unavailable"

    def __init__(self, cause: Exception | str) -> None:
        super().__init__(gettext_noop("The database cannot be used for now."), detail=str(cause))


class UpstreamError(LavError):
    """A provider could not be reached, broke off, or answered nonsense."""

    status = 502
    code = "upstream_error"


class UpstreamTimeout(UpstreamError):
    status = 504
    code = "upstream_timeout"


class Unreachable(UpstreamError):
    code = "upstream_unreachable"


class TlsFailure(UpstreamError):
    code = "upstream_tls"


class BrokenStream(UpstreamError):
    code = "upstream_broke_off"


class UpstreamRefusal(UpstreamError):
    """A provider's own error, kept whole so that a client can be given it unchanged.

    `body` is the error response, or the data of an error event in a stream.
    """

    def __init__(
        self,
        message: str = "",
        values: Mapping[str, str | int] | None = None,
        *,
        detail: str = "",
        status: int,
        body: bytes,
        headers: Mapping[str, str] | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message, values, detail=detail)
        self.status = status
        self.body = body
        self.headers = dict(headers or {})
        self.retry_after = retry_after


class KeyRefused(UpstreamRefusal):
    """The key is wrong or missing."""

    code = "upstream_key"


class RateLimited(UpstreamRefusal):
    code = "upstream_rate_limit"


class ProtocolNotServed(UpstreamError):
    status = 404
    code = "protocol_not_served"


class NotAStream(UpstreamError):
    """A provider ignored the request to stream."""
