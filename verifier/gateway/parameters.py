"""The part of a request that history shows beside its conversation."""

import re
from typing import Any

from verifier.core.pipeline.sources import ONCE_ONLY_PREFIX
from verifier.core.wire.protocol import Json, Protocol

_SECRET_FIELD = re.compile(
    r"api.?key|secret|password|credential|authorization|authentication|headers|connection.?string"
    r"|(^|_)token$",
    re.IGNORECASE,
)


def storable_parameters(body: Json, protocol: Protocol) -> Json:
    return {
        name: _without_secrets(value)
        for name, value in body.items()
        if name not in protocol.content_fields
        and not name.startswith(ONCE_ONLY_PREFIX)
        and not _SECRET_FIELD.search(name)
    }


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _without_secrets(v) for k, v in value.items() if not _SECRET_FIELD.search(k)}
    return list(map(_without_secrets, value)) if isinstance(value, list) else value
