"""What Chat Completions and Responses have in common."""

from verifier.core.errors import InvalidRequest, LavError
from verifier.core.wire.protocol import Json, Protocol
from verifier.core.wire.refusals import provider_error

COMMENT = b": keep-alive\n\n"

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def error_object(error: LavError) -> Json:
    kind = "invalid_request_error" if error.status < 500 else "server_error"
    return {
        "message": str(error),
        "type": _ERROR_TYPES.get(error.status, kind),
        "param": next(iter(error.fields), None) if isinstance(error, InvalidRequest) else None,
        "code": error.code,
    } | provider_error(error)


class OpenAIProtocol(Protocol):
    def error_body(self, error: LavError) -> Json:
        return {"error": error_object(error)}

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}
