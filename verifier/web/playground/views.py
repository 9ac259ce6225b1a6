"""The playground. Its forms start a run, and the page then follows that run live."""

from functools import partial
from typing import Any

import msgspec
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from verifier.core.errors import InvalidRequest
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.selection import select
from verifier.core.pipeline.sources import Given
from verifier.core.routes.route import LOCAL
from verifier.core.routes.table import RouteTable
from verifier.core.settings.declaration import SETTINGS
from verifier.core.settings.groups import MAX_CANDIDATES
from verifier.core.wire.conversation import Conversation, Turn
from verifier.core.wire.reply import Reply
from verifier.services.background import start_work
from verifier.services.jobs import make_job
from verifier.services.runtime import get_runtime
from verifier.web.live.strip import strip_context
from verifier.web.playground.clients.snippets import snippets
from verifier.web.responses import explained
from verifier.web.run.finding import deleted_among, render_aside


class Exchange(msgspec.Struct):
    prompt: str
    answer: str
    run: str


@require_safe
async def page(request: HttpRequest) -> HttpResponse:
    runtime = get_runtime()
    config = runtime.config.current
    context = {
        "default_model": _default_model(config.routes),
        "counts": range(1, MAX_CANDIDATES + 1),
        "candidates": max(config.settings.num_candidates, 1),
        **_connection(request),
        **await strip_context(runtime),
    }
    return await render_aside(request, "playground/page.html", context)


@require_safe
async def connect(request: HttpRequest) -> HttpResponse:
    return await render_aside(request, "playground/connect.html", _connection(request))


@require_POST
@explained
async def chat(request: HttpRequest) -> HttpResponse:
    try:
        history = msgspec.json.decode(request.POST.get("history", "[]"), type=list[Exchange])
    except msgspec.DecodeError as error:
        raise InvalidRequest({"history": str(error)}) from error
    gone = await deleted_among(exchange.run for exchange in history)
    job = _chat_job(request.POST, [each for each in history if each.run not in gone])
    return JsonResponse({"run": await _start(job), "deleted": sorted(gone)})


@require_POST
@explained
async def judge(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"run": await _start(_pasted_job(request.POST))})


@require_POST
async def deleted(request: HttpRequest) -> HttpResponse:
    return JsonResponse(sorted(await deleted_among(request.POST.getlist("run"))), safe=False)


async def _start(job: Job) -> str:
    await start_work(partial(select, get_runtime().engine, job), key=job.record.id)
    return job.record.id


def _chat_job(form: QueryDict, history: list[Exchange]) -> Job:
    turns = [
        turn
        for exchange in history
        for turn in (Turn("user", exchange.prompt), Turn("assistant", exchange.answer))
    ]
    turns.append(Turn("user", _written(form.get("prompt", ""), _("Write a message first."))))
    count = form.get("numCandidates", "")
    return make_job(
        get_runtime(),
        Conversation(tuple(turns)),
        origin="playground",
        model=form.get("model", "").strip(),
        overrides={"numCandidates": SETTINGS["numCandidates"].kind.parse(count)} if count else {},
    )


def _pasted_job(form: QueryDict) -> Job:
    question = _written(form.get("question", ""), _("Write the question first."))
    candidates = [
        Reply(_written(text, _("Candidate %s is empty.") % number))
        for number, text in enumerate(form.getlist("candidate"), 1)
    ]
    return make_job(
        get_runtime(),
        Conversation.of(question),
        origin="playground",
        candidates=list(map(Given, candidates)),
    )


def _written(text: str, complaint: str) -> str:
    if not text.strip():
        raise InvalidRequest({"text": complaint})
    return text.replace("\r\n", "\n")  # browsers send a form's line breaks as CRLF


def _default_model(routes: RouteTable) -> str:
    return routes.default.model if routes.default else LOCAL


def _connection(request: HttpRequest) -> dict[str, Any]:
    table = get_runtime().config.current.routes
    route = table.routes.get(request.GET.get("route", "")) or table.default or table.named(LOCAL)
    origin = request.build_absolute_uri("/")
    needs_token = bool(settings.LAV_TOKEN)
    return {
        "routes": list(table.routes),
        "route": route.name,
        "snippets": snippets(origin, route.name, route.model, needs_token, route.mapped),
    }
