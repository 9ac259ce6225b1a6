"""/healthz and /metrics. Both describe this process alone and read no database."""

import prometheus_client as prometheus
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from lavsite.logs import log_run
from verifier.core.runs.events import Event, RunFinished, RunStarted
from verifier.core.runs.record import RunRecord
from verifier.services.runtime import get_runtime

# No label holds a model or a session: clients choose those, and each value is kept for good.
RUNS = prometheus.Counter("lav_runs", "Finished runs.", ["origin", "route", "outcome", "reason"])
SECONDS = prometheus.Histogram(
    "lav_run_seconds",
    "How long runs took.",
    ["outcome"],
    buckets=(0.1, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320),
)
CANDIDATES = prometheus.Counter("lav_candidates", "Candidates, by how they ended.", ["state"])
VERDICTS = prometheus.Counter("lav_verdicts", "Verdicts, by how they ended.", ["state"])
VERIFIER_CALLS = prometheus.Counter("lav_verifier_calls", "Requests to verifiers, with retries.")
TOKENS = prometheus.Counter("lav_tokens", "Tokens used, reported or estimated.", ["spent_on"])

#: The ids of this process's unfinished runs.
in_flight: set[str] = set()

prometheus.Gauge("lav_runs_in_flight", "Unfinished runs.").set_function(lambda: len(in_flight))
prometheus.Gauge("lav_problems", "Troubles shown on the dashboard.").set_function(
    lambda: len(get_runtime().problems.messages())
)
prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]


def observe(record: RunRecord, event: Event) -> None:
    if isinstance(event, RunStarted):
        in_flight.add(record.id)
    elif isinstance(event, RunFinished):
        in_flight.discard(record.id)
        _count(record)
        log_run(record)


def _count(run: RunRecord) -> None:
    RUNS.labels(run.origin, run.route, run.outcome, run.reason).inc()
    SECONDS.labels(run.outcome).observe(run.duration or 0)
    TOKENS.labels("answers").inc(run.answer_usage.total)
    if run.verifier_calls:
        VERIFIER_CALLS.inc(run.verifier_calls)
        TOKENS.labels("verifier").inc(run.verifier_usage.total)
    for counter, items in ((CANDIDATES, run.candidates), (VERDICTS, run.verdicts)):
        for item in items:
            counter.labels(item.state).inc()


@require_safe
async def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


@require_safe
async def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(prometheus.generate_latest(), content_type=prometheus.CONTENT_TYPE_LATEST)
