"""The insights page and the review queue."""

from string import ascii_uppercase
from typing import Any

from channels.db import database_sync_to_async
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_safe

from verifier.core.errors import InvalidRequest
from verifier.services.runtime import get_runtime
from verifier.storage.history.rows import load_run
from verifier.web.history.choices import filter_choices
from verifier.web.insights import queue
from verifier.web.insights.agreement import agreements
from verifier.web.insights.chart import chart_of
from verifier.web.insights.health import checks_of
from verifier.web.insights.scope import PERIODS, Scope
from verifier.web.insights.shares import Share
from verifier.web.insights.summary import break_down
from verifier.web.responses import explained
from verifier.web.run.conversation import outline

MOST_MODELS = 20
MOST_VERIFIERS = 6


@require_safe
async def insights(request: HttpRequest) -> HttpResponse:
    await get_runtime().recorder.flush()
    return await database_sync_to_async(_insights)(request)


@require_http_methods(["GET", "HEAD", "POST"])
@explained
async def review(request: HttpRequest) -> HttpResponse:
    await get_runtime().recorder.flush()
    scope = Scope.of(request.GET)
    if request.method != "POST":
        return await database_sync_to_async(_show_next)(request, scope)
    return await database_sync_to_async(_take_answer)(request, scope)


def _insights(request: HttpRequest) -> HttpResponse:
    prices = get_runtime().config.current.prices
    scope = Scope.of(request.GET)
    breakdown, samples = break_down(scope, prices), agreements(scope)
    health = [
        (name, checks_of(summary.figures), Share.named("rematches", summary.figures))
        for name, summary in breakdown.by_verifier.items()
        if summary.count("unreadable of")
    ]
    context = {
        "given": scope,
        "periods": PERIODS,
        "whole": breakdown.whole,
        "chart": chart_of(breakdown.by_day, scope.first_day),
        "by_model": list(breakdown.by_model.items())[:MOST_MODELS],
        "health": health[:MOST_VERIFIERS],
        "agreement": samples,
        "has_picks": any(sample.picks or sample.ties for sample in samples.values()),
        **filter_choices(scope.model, scope.session, scope.key),
    }
    return render(request, "insights/insights.html", context)


def _take_answer(request: HttpRequest, scope: Scope) -> HttpResponse:
    form = request.POST
    if "undo" in form:
        draw = queue.take_back(form["undo"]) if form["undo"].isalnum() else None
        return _show_next(request, scope, draw=draw)
    answer, record = form.get("answer", ""), load_run(form.get("run", ""))
    if record is None:  # deleted while it was on the screen
        return redirect(f"{reverse('review')}?{scope.query}")
    draw = queue.Draw(record.id, "close" if form.get("sample") == "close" else "random")
    picks = {
        letter: c.index for letter, c in zip(ascii_uppercase, queue.line_up(record), strict=False)
    }
    if answer in picks:
        queue.save_review(scope, draw, "pick", picks[answer])
    elif answer in ("tie", "skip"):
        queue.save_review(scope, draw, "tie" if answer == "tie" else "skip", None)
    else:
        raise InvalidRequest(
            {"answer": _("Must be one of: %s.") % ", ".join([*picks, "tie", "skip"])}
        )
    return _show_next(request, scope, previous=record.id)


def _show_next(
    request: HttpRequest, scope: Scope, *, draw: queue.Draw | None = None, previous: str = ""
) -> HttpResponse:
    draw = draw or queue.next_draw(scope)
    context: dict[str, Any] = {
        "given": scope,
        "previous": previous,
        "reviewed": queue.reviewed_count(scope),
    }
    if draw and (record := load_run(draw.run_id)):
        context |= {
            "draw": draw,
            "run": record,
            "turns": outline(record.conversation),
            "answers": list(zip(ascii_uppercase, queue.line_up(record), strict=False)),
        }
    return render(request, "insights/review.html", context)
