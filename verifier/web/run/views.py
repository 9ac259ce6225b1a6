"""The page of a run, and what a person can do with it."""

from functools import partial
from typing import Any

from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.selection import select
from verifier.core.runs.record import TOURNAMENT, RunRecord
from verifier.core.settings.declaration import SETTINGS
from verifier.core.verdicts.criteria import PRESETS
from verifier.services.background import start_work
from verifier.services.picks import record_pick
from verifier.services.rejudge import can_rejudge, initial_values, rejudge_job
from verifier.services.retry import retry_job
from verifier.services.runtime import get_runtime
from verifier.storage.history.models import StoredRun
from verifier.storage.history.rows import summary_of
from verifier.web.responses import explained, go_to
from verifier.web.run.conversation import outline
from verifier.web.run.facts import parameters_of, settings_of, spending_of
from verifier.web.run.finding import render_aside, run_or_404
from verifier.web.run.steps import neighbours_of
from verifier.web.run.timeline import timeline_of

MOST_REJUDGEMENTS = 20


@require_safe
async def page(request: HttpRequest, run_id: str) -> HttpResponse:
    runtime = get_runtime()
    run = await run_or_404(run_id)
    ended = run.outcome != "running"
    is_tournament = run.kind == TOURNAMENT
    has_original = is_tournament and run.parent and ended
    original = await runtime.find_run(run.parent) if has_original else None
    prices = runtime.config.current.prices
    context = {
        "run": run,
        "reviewing": ended,
        "turns": outline(run.conversation),
        "comparable": [c for c in run.candidates if c.text or c.tool_calls] if ended else [],
        "lanes": timeline_of(run) if ended else [],
        "spending": await sync_to_async(spending_of)(run, prices),
        "settings": settings_of(run),
        "parameters": parameters_of(run),
        "original": original,
        "original_spending": original and await sync_to_async(spending_of)(original, prices),
        "steps": await neighbours_of(run),
        "rejudgements": await _rejudgements(run.id) if is_tournament else [],
        "form": _form(initial_values(run)) if can_rejudge(run) else None,
    }
    return await render_aside(request, "run/page.html", context)


@require_POST
@explained
async def pick(request: HttpRequest, run_id: str) -> HttpResponse:
    """A blank `candidate` takes the pick back."""
    run = await run_or_404(run_id)
    chosen = request.POST.get("candidate", "")
    numbered = {"": None} | {str(each.index): each.index for each in run.candidates}
    await record_pick(run, numbered.get(chosen, chosen))
    if "HX-Request" not in request.headers:
        return redirect("run", run.id)
    return await render_aside(request, "run/picks.html", {"run": run})


@require_POST
@explained
async def rejudge(request: HttpRequest, run_id: str) -> HttpResponse:
    return await _start(request, rejudge_job(get_runtime(), await run_or_404(run_id), request.POST))


@require_POST
@explained
async def retry(request: HttpRequest, run_id: str) -> HttpResponse:
    return await _start(request, retry_job(get_runtime(), await run_or_404(run_id)))


async def _start(request: HttpRequest, job: Job) -> HttpResponse:
    await start_work(partial(select, get_runtime().engine, job), key=job.record.id)
    if "HX-Request" in request.headers:
        return go_to("run", job.record.id)
    return redirect("run", job.record.id)


def _form(values: dict[str, Any]) -> dict[str, Any]:
    return {"values": values, "settings": SETTINGS, "presets": list(PRESETS)}


@database_sync_to_async
def _rejudgements(run_id: str) -> list[RunRecord]:
    rows = StoredRun.objects.filter(parent=run_id).order_by("-id")[:MOST_REJUDGEMENTS]
    return [summary_of(row) for row in rows]
