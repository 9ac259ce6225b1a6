"""Settings that a client sends for one request."""

from collections.abc import Mapping
from typing import Any

from verifier.core.errors import InvalidRequest
from verifier.core.settings.groups import Settings
from verifier.core.wire.codec import decode_request
from verifier.storage.config.snapshot import Config
from verifier.storage.config.store import clean_settings


def requested_overrides(headers: Mapping[str, str], config: Config) -> dict[str, Any]:
    """By setting key. Header names are in lower case."""
    overrides: dict[str, Any] = {}
    if text := headers.get("x-lav-settings"):
        overrides = _settings(text, config)
    if "x-lav-candidates" in headers:
        overrides["numCandidates"] = _candidates(headers["x-lav-candidates"])
    return overrides


def _settings(text: str, config: Config) -> dict[str, Any]:
    try:
        changes = decode_request(text.encode())
    except InvalidRequest:
        raise InvalidRequest({"X-LAV-Settings": "Must be a JSON object."}) from None
    try:
        cleaned = clean_settings(changes, "session", config)
    except InvalidRequest as error:
        fields = {f"X-LAV-Settings.{key}": problem for key, problem in error.fields.items()}
        raise InvalidRequest(fields) from None
    return {key: value for key, value in cleaned.items() if value is not None}


def _candidates(text: str) -> object:
    kind = Settings.declared["numCandidates"].kind
    try:
        return kind.clean(kind.parse(text))
    except ValueError as error:
        raise InvalidRequest({"X-LAV-Candidates": str(error)}) from None
