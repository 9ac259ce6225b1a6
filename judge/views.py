"""The judge's page. Its form starts a run, which the page then follows live."""

from collections.abc import Mapping
from typing import Any

import msgspec
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from judge.checking import MAX_CANDIDATES, checked_tau, judge_target
from judge.config import TAU, EchoSettings
from judge.examples import EXAMPLES
from judge.judging import EchoRun, redo_of
from judge.judgment import BATCH_KIND, KIND, Judgment
from verifier.core.errors import InvalidRequest, LavError
from verifier.core.runs.record import RunRecord
from verifier.services.background import start_work
from verifier.services.runtime import get_runtime
from verifier.storage.files.reading import LIMITS
from verifier.storage.history.models import StoredRun
from verifier.web.responses import explained, go_to

RECENT_FILES = 5
MOST_REDOS = 20


@require_safe
async def page(request: HttpRequest) -> HttpResponse:
    runtime = get_runtime()
    config = runtime.config.current
    run = await runtime.find_run(request.GET["run"]) if "run" in request.GET else None
    values = EXAMPLES.get(request.GET.get("example", ""), {})
    if run and run.kind == KIND and (judgment := Judgment.from_detail(run.detail)):
        texts = [entry.text for entry in judgment.entries]
        values = judgment.to_detail() | {"candidates": texts}
    try:
        target = judge_target(config)
    except LavError:  # a route with no default model: the form asks for one
        target = None
    files = StoredRun.objects.filter(kind=BATCH_KIND).order_by("-created")[:RECENT_FILES]
    context = {
        **_form({"tau": config.group(EchoSettings).echo_tau, **values}, {}),
        "run": run,
        "target": target,
        "files": [file async for file in files],
        "limits": LIMITS,
    }
    return render(request, "judge/page.html", context)


@require_POST
@explained
async def start(request: HttpRequest) -> HttpResponse:
    form = request.POST
    texts = form.getlist("candidates")
    while len(texts) > 1 and not texts[-1].strip():
        texts.pop()
    body = {name: form.get(name, "") for name in ("user", "scenario", "model")}
    values = {**body, "candidates": texts, "tau": tau_in(form)}
    try:
        echo = EchoRun.of(get_runtime(), values, "dashboard")
    except InvalidRequest as error:
        return render(request, "judge/started.html", _form(values, error.fields), status=422)
    context = {**_form(values, {}), "run": await _started(echo)}
    response = render(request, "judge/started.html", context)
    response["HX-Replace-Url"] = f"{reverse('judge')}?run={echo.record.id}"
    return response


@require_POST
@explained
async def rank(request: HttpRequest) -> HttpResponse:
    """The same scores under another τ. Nothing is asked or stored."""
    return render(request, "judge/ranking.html", {"judgment": _shown(request), "ended": True})


@require_POST
@explained
async def redo(request: HttpRequest) -> HttpResponse:
    runtime, form = get_runtime(), request.POST
    judgment = redo_of(_shown(request), form.get("candidate", ""))
    target = judge_target(runtime.config.current, form.get("model"), form.get("provider"))
    parent = form.get("run", "")
    parent = parent if parent.isalnum() and await runtime.find_run(parent) else ""
    echo = EchoRun(runtime, judgment, target, "dashboard", parent=parent)
    return render(request, "judge/redos.html", {"redos": [await _started(echo)]})


@require_safe
async def redos(request: HttpRequest, run_id: str) -> HttpResponse:
    """The cards of the redos of a judgment, the newest first."""
    runtime = get_runtime()
    await runtime.recorder.flush()
    stored = StoredRun.objects.filter(parent=run_id, kind=KIND, has_content=True).order_by("-id")
    runs = [
        await runtime.find_run(i) async for i in stored.values_list("id", flat=True)[:MOST_REDOS]
    ]
    return render(request, "judge/redos.html", {"redos": filter(None, runs)})


@require_POST
@explained
async def retry(request: HttpRequest, run_id: str) -> HttpResponse:
    """Asks again about the replies that failed, and keeps the others' scores."""
    runtime = get_runtime()
    run = await runtime.find_run(run_id)
    if not (run and run.kind == KIND):
        raise Http404
    if not (judgment := Judgment.from_detail(run.detail)):
        raise InvalidRequest({"run": _("The texts and scores were not stored.")})
    target = judge_target(runtime.config.current, run.verifier_model, run.verifier_route)
    record = await _started(EchoRun(runtime, judgment.reopened(), target, "dashboard"))
    return go_to("judge", run=record.id)


@require_safe
async def preparation(request: HttpRequest) -> HttpResponse:
    """The embedded model's download, for a page whose run waits on it."""
    return render(request, "judge/preparation.html", {"model": get_runtime().local.status})


def tau_in(form: Mapping[str, Any]) -> object:
    return TAU.parse(form["tau"]) if form.get("tau") else None


async def _started(echo: EchoRun) -> RunRecord:
    await start_work(echo.run, key=echo.record.id)
    return echo.record


def _shown(request: HttpRequest) -> Judgment:
    """A card carries its judgment, so it works where history keeps no content."""
    try:
        judgment = msgspec.json.decode(request.POST.get("judgment", ""), type=Judgment)
    except msgspec.DecodeError:
        raise InvalidRequest({"judgment": _("Reload the page and try again.")}) from None
    judgment.tau = checked_tau(get_runtime().config.current, tau_in(request.POST))
    return judgment


def _form(values: Mapping[str, Any], errors: Mapping[str, str]) -> dict[str, Any]:
    texts = [*values.get("candidates", []), *[""] * MAX_CANDIDATES][:MAX_CANDIDATES]
    replies = [(text, errors.get(f"candidates[{index}]")) for index, text in enumerate(texts)]
    return {"values": values, "errors": errors, "replies": replies}
