"""The real SDK exports to a receiver on loopback."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.lavsite.callers import answer_of
from tests.support.provider import BEST_ANSWER, Refusal
from tests.support.server import UPSTREAM_KEY, Lav
from tests.support.waiting import until
from verifier.services.tracing.start import start_tracing

TRACE, CLIENT_SPAN = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


class Collector(ThreadingHTTPServer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.bodies = []
        self.variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "OTEL_BSP_SCHEDULE_DELAY": "50",
        }

    def spans(self):
        return [
            span
            for body in list(self.bodies)
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]

    def trace_of(self, response, calls):
        """The run's span, and those of its calls."""
        run_id = response.headers["x-lav-run"]
        (run,) = until(lambda: [s for s in self.spans() if values(s).get("lav.run") == run_id])

        def children():
            return [span for span in self.spans() if span.parent_span_id == run.span_id]

        until(lambda: len(children()) == calls)
        return run, children()


def values(span):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in span.attributes}


@pytest.fixture(scope="module")
def collector():
    with Collector() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def _lav(_provider, collector, tmp_path_factory):
    upstream = {"LAV_UPSTREAM_URL": _provider.url, "LAV_UPSTREAM_KEY": UPSTREAM_KEY}
    server = Lav(tmp_path_factory.mktemp("lav"), **upstream, **collector.variables).start()
    yield server
    server.stop()


@pytest.fixture
def traced(_lav, provider):
    return _lav


def test_a_run_its_candidates_and_its_verdicts_join_the_clients_trace(traced, collector):
    response = traced.chat("A private question", {"traceparent": f"00-{TRACE}-{CLIENT_SPAN}-01"})
    record = traced.run(response)
    run, calls = collector.trace_of(response, 3 + len(record["verdicts"]))

    assert (run.trace_id.hex(), run.parent_span_id.hex()) == (TRACE, CLIENT_SPAN)
    assert values(run)["lav.outcome"] == "selected"
    assert {span.name for span in calls} == {"chat gen"}
    assert [values(span)["lav.candidate"] for span in calls[:3]] == [0, 1, 2]
    used = record["answer_usage"]["input"] + record["verifier_usage"]["input"]
    assert sum(values(span)["gen_ai.usage.input_tokens"] for span in calls) == used
    for span in calls:
        assert run.start_time_unix_nano <= span.start_time_unix_nano <= span.end_time_unix_nano
        assert span.end_time_unix_nano <= run.end_time_unix_nano
    for text in ("private question", BEST_ANSWER, UPSTREAM_KEY):
        assert text.encode() not in b"".join(collector.bodies)


def test_a_request_without_a_valid_parent_starts_a_trace_of_its_own(traced, collector):
    traced.chat(headers={"traceparent": f"00-{TRACE}-{CLIENT_SPAN}-01"}, temperature=0)
    for headers in ({}, {"traceparent": "nonsense"}):
        run, (call,) = collector.trace_of(traced.chat(headers=headers, temperature=0), 1)
        assert not run.parent_span_id
        assert values(run)["lav.reason"] == "temperature_zero"
        assert values(call)["gen_ai.usage.output_tokens"] == 20


def test_a_failure_is_marked_without_the_providers_words(traced, collector, provider):
    provider.candidates = [Refusal(400, "I quote: a private question")]
    run, calls = collector.trace_of(traced.chat(), 3)
    assert run.status.code == run.status.STATUS_CODE_ERROR
    assert "upstream_error" in {values(span).get("error.type") for span in calls}
    assert b"I quote" not in b"".join(collector.bodies)


def test_prompts_and_answers_are_sent_when_asked_for(start_lav, collector):
    asked = {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"}
    lav = start_lav(**collector.variables, **asked)
    response = lav.chat("A shared question")
    record = lav.run(response)
    run, calls = collector.trace_of(response, 3 + len(record["verdicts"]))
    (prompt,) = json.loads(values(run)["gen_ai.input.messages"])
    (answer,) = json.loads(values(calls[record["winner"]])["gen_ai.output.messages"])
    collector.bodies.clear()
    assert prompt["parts"] == [{"type": "text", "content": "A shared question"}]
    assert answer["parts"] == [{"type": "text", "content": BEST_ANSWER}]


def test_a_collector_that_never_answers_holds_up_no_answer_and_no_stop(start_lav):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        lav = start_lav(
            OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{silent.getsockname()[1]}",
            OTEL_EXPORTER_OTLP_TIMEOUT="600",
            OTEL_BSP_SCHEDULE_DELAY="1",
        )
        assert [answer_of(lav.chat()) for _ in range(3)] == [BEST_ANSWER] * 3
        lav.stop()
    assert lav.process.returncode == 0


def test_it_is_off_without_the_standard_variable(monkeypatch):
    for name in ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"):
        monkeypatch.delenv(name, raising=False)
    assert start_tracing() is None
