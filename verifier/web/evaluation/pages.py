"""What the evaluation pages show. These functions query the database."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.utils.translation import gettext_lazy as _

from verifier.core.errors import LavError
from verifier.core.figures import money
from verifier.core.pipeline.jobs import verifier_for
from verifier.core.settings.declaration import SETTINGS
from verifier.core.tournament.schedules import SCHEDULE_NAMES
from verifier.core.verdicts.criteria import AUTO, PRESETS, preset_name
from verifier.evaluation import labels
from verifier.evaluation.models import Evaluation
from verifier.evaluation.plan import Variant
from verifier.evaluation.report import EvaluationReport, VariantReport, build_report
from verifier.evaluation.results import RowResult
from verifier.evaluation.store import plan_of
from verifier.services.runtime import Runtime
from verifier.storage.batches import store
from verifier.storage.config.snapshot import Config
from verifier.storage.files.reading import LIMITS
from verifier.web.evaluation import plot
from verifier.web.evaluation.matrix import matrix

PAGE_SIZE = 20
BAD_ROWS_SHOWN = 200
#: A label and a tone for each state.
STATES = {
    "running": (_("Running"), "running"),
    "stopped": (_("Stopped"), "warn"),
    "failed": (_("Failed"), "bad"),
    "done": (_("Done"), "good"),
}


def index(config: Config, query: Mapping[str, Any]) -> dict[str, Any]:
    evaluations = Evaluation.objects.defer("bad_rows").order_by("-created")
    page = Paginator(evaluations, PAGE_SIZE).get_page(query.get("page"))
    context = {
        "page": page,
        "evaluations": [_listed(evaluation) for evaluation in page],
        "settings": config.settings,
        "presets": [AUTO, *PRESETS],
        "preset": preset_name(config.settings.criteria),
        "schedules": SCHEDULE_NAMES,
        "limits": LIMITS,
    }
    with suppress(LavError):  # a route need not have a default model
        context["verifier"] = verifier_for(config.routes, config.settings, None).name
        context["generator"] = ", ".join(config.settings.candidate_models)
        context["generator"] = context["generator"] or config.routes.target().name
    return context


def _listed(evaluation: Evaluation) -> dict[str, Any]:
    shares = {key: evaluation.headline.get(key) for key in ("pass_at_1", "selected")}
    return {
        "evaluation": evaluation,
        "state": STATES[store.state_of(evaluation)],
        "done": store.rows_of(evaluation).exclude(state="waiting").count(),
        "labels": plan_of(evaluation).labels(),
        **{key: labels.percent(share) for key, share in shares.items() if share is not None},
    }


def version_of(evaluation: Evaluation, runtime: Runtime) -> str:
    """Changes whenever the live part of its page would."""
    counts = store.rows_of(evaluation).aggregate(
        final=Count("id", filter=Q(state="final")), waiting=Count("id", filter=Q(state="waiting"))
    )
    return store.digest(store.state_of(evaluation), counts, _preparing(runtime))


def detail(evaluation: Evaluation, runtime: Runtime, query: Mapping[str, Any]) -> dict[str, Any]:
    config = runtime.config.current
    plan, results = plan_of(evaluation), store.results_of(evaluation, RowResult)
    report = build_report(plan, list(results.values()), config.prices)
    state = store.state_of(evaluation)
    errors = [result.error for result in results.values() if result.error]
    context = {
        "evaluation": evaluation,
        "running": state == "running",
        "state": STATES[state],
        "preparing": _preparing(runtime),
        "plan": plan,
        "labels": plan.labels(),
        "generators": list(dict.fromkeys(model for _route, model in plan.generators)),
        "done": len(results),
        "waiting": evaluation.total - len(results),
        "to_retry": sum(not result.is_final for result in results.values()),
        "errors": errors,
        "bad_rows": evaluation.problems[:BAD_ROWS_SHOWN],
        "matrix": matrix(evaluation, results, query),
        "applied": query.get("applied"),
    }
    if report is None:
        return context
    variants = [
        _variant(number, variant, figures, report, config)
        for number, (variant, figures) in enumerate(
            zip(plan.variants, report.variants, strict=True), 1
        )
    ]
    baselines = ("pass_at_1", "longest", "shortest", "majority", "oracle")
    shares = {key: getattr(report, key) for key in baselines}
    return context | {
        "report": report,
        "shares": {k: labels.percent(share) for k, share in shares.items() if share is not None},
        "conclusion": labels.conclusion(report),
        "variants": variants,
        "best": variants[report.best],
        "without_answer": labels.without_answer(report),
        "plot": plot.lay_out(report),
        "by_n": plot.against_n(report),
    }


def _variant(
    number: int, variant: Variant, figures: VariantReport, report: EvaluationReport, config: Config
) -> dict[str, Any]:
    return {
        "number": number,
        "figures": figures,
        "selected": labels.percent(figures.selected),
        "selected_range": labels.share_range(figures.selected_interval),
        "gain": labels.points(figures.gain),
        "gain_range": labels.points_range(figures.gain_interval),
        "calls": figures.calls / report.rows,
        "tokens": figures.tokens / report.rows,
        "seconds": figures.seconds / report.rows,
        "cost": money(figures.cost),
        "troubles": labels.troubles(figures),
        "settings": [(SETTINGS[key].label, value) for key, value in variant.settings.items()],
        "changes": "\n".join(
            f"{SETTINGS[key].label}: {value}" for key, value in variant.changes(config).items()
        ),
    }


def _preparing(runtime: Runtime) -> str:
    return runtime.local.status.progress if runtime.local.status.preparing else ""
