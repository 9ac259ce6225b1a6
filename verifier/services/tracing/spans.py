"""Turns each finished run into spans, which the SDK exports from a thread of its own."""

import os
import threading
from importlib.metadata import version

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from verifier.core.failure import Failure
from verifier.core.runs.events import Event, RunFinished
from verifier.core.runs.record import RunRecord
from verifier.services.tracing import attributes
from verifier.storage.keys.requester import requester

#: How long a stop waits for a collector. The exporter would retry a dead one for much longer.
CLOSE_SECONDS = 1.0


class Tracing:
    def __init__(self, *, with_content: bool) -> None:
        self._with_content = with_content
        is_named = "OTEL_SERVICE_NAME" in os.environ or "service.name=" in os.environ.get(
            "OTEL_RESOURCE_ATTRIBUTES", ""
        )
        resource = Resource.create({} if is_named else {"service.name": "lav"})
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("lav", version("lav"))

    def close(self) -> None:
        closing = threading.Thread(target=self._provider.shutdown, daemon=True)
        closing.start()
        closing.join(CLOSE_SECONDS)

    def on_event(self, run: RunRecord, event: Event) -> None:
        if not isinstance(event, RunFinished):
            return
        sent = requester.get()
        carrier = {"traceparent": sent.traceparent, "tracestate": sent.tracestate}
        client = TraceContextTextMapPropagator().extract(carrier, Context())
        tells = self._with_content and run.has_content
        values = attributes.of_run(run) | (attributes.prompt_of(run) if tells else {})
        # A fallback keeps its verifier's failure, but the client did get an answer.
        failure = run.failure if run.outcome == "failed" else None
        parent = self._span(run, client, values, failure)
        for candidate in run.candidates:
            values = attributes.of_candidate(run, candidate)
            values |= attributes.answer_of(candidate) if tells else {}
            self._span(run, parent, values, candidate.failure, candidate.started, candidate.ended)
        for verdict in run.verdicts:
            values = attributes.of_verdict(run, verdict)
            values |= attributes.answer_of(verdict) if tells else {}
            started = verdict.ended if verdict.started is None else verdict.started
            self._span(run, parent, values, verdict.failure, started, verdict.ended)
        # A pass-through has no candidates, and other kinds of run have no verdicts.
        if run.origin == "gateway" and not run.candidates:
            values = attributes.of_call(run.route, run.model, run.answer_usage)
            self._span(run, parent, values, failure)
        if run.verifier_calls and not run.verdicts:
            values = attributes.of_call(run.verifier_route, run.verifier_model, run.verifier_usage)
            self._span(run, parent, values, failure)

    def _span(
        self,
        run: RunRecord,
        parent: Context,
        values: attributes.Attributes,
        failure: Failure | None,
        started: float | None = 0,
        ended: float | None = None,
    ) -> Context:
        """Of a failure it keeps only the code, since a provider's words may quote the prompt."""
        operation = values.get("gen_ai.operation.name", "candidate")
        subject = values.get("gen_ai.request.model") or values.get("gen_ai.workflow.name", "")
        span = self._tracer.start_span(
            f"{operation} {subject}".strip(),
            parent,
            SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL,
            {name: value for name, value in values.items() if value not in (None, "")},
            start_time=_nanoseconds(run, started),
        )
        if failure:
            span.set_attribute("error.type", str(failure.code))
            span.set_status(StatusCode.ERROR)
        span.end(_nanoseconds(run, run.duration if ended is None else ended))
        return set_span_in_context(span, parent)


def _nanoseconds(run: RunRecord, seconds: float | None) -> int:
    return round((run.created.timestamp() + (seconds or 0)) * 1e6) * 1000
