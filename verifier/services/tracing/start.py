"""Turns tracing on where the standard variables ask for it. OpenTelemetry is an optional extra."""

import logging
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verifier.services.tracing.spans import Tracing

log = logging.getLogger(__name__)

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


def start_tracing() -> "Tracing | None":
    if not any(map(_variable, _ENDPOINTS)) or _variable("OTEL_TRACES_EXPORTER") == "none":
        return None
    try:
        from verifier.services.tracing.spans import Tracing
    except ModuleNotFoundError:  # the variable may be meant for other programs, so LAV starts
        log.warning("Traces need LAV's `tracing` extra: uv run --extra tracing lav serve")
        return None
    return Tracing(with_content=_variable(_CONTENT) in ("true", "span_only", "span_and_event"))


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().lower()
