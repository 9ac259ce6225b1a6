"""The sessions that the gateway has seen or that have overrides, and a page for each."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from asgiref.sync import sync_to_async
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from verifier.core.settings.declaration import SETTINGS
from verifier.core.wire.codec import encode
from verifier.services.background import start_work
from verifier.services.progress import prepare_scoring
from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config
from verifier.storage.sessions.models import Session, SessionOverride
from verifier.storage.story.export import atif_of
from verifier.storage.story.steps import tasks_of
from verifier.web.responses import attachment, explained
from verifier.web.sessions.story import story_of, version_of
from verifier.web.settings.cards.editor import Form, latest_config
from verifier.web.settings.own_cards import VERIFIER
from verifier.web.settings.session_editor import SessionEditor

PAGE_SIZE = 50


@dataclass(frozen=True)
class Row:
    session: Session
    config: Config
    task: str

    @property
    def enabled(self) -> bool:
        return self.config.settings_for(self.session.id, self.session.parent).enabled

    @property
    def overrides(self) -> dict[str, Any]:
        return dict(self.config.overrides.get(self.session.id, {}))

    @property
    def other_overrides(self) -> list[str]:
        return [str(SETTINGS[key].label) for key in self.overrides if key != "enabled"]


@require_safe
@never_cache
async def page(request: HttpRequest) -> HttpResponse:
    await get_runtime().recorder.flush()
    config = await latest_config()
    if session := request.GET.get("id", "").strip():
        return await _detail(request, session, config)
    search = request.GET.get("q", "").strip()
    context = await sync_to_async(_listing)(search, request.GET.get("page"), config)
    return render(request, "sessions/list.html", context)


@require_safe
async def by_path(request: HttpRequest, session: str) -> HttpResponse:
    return redirect(session_url(session))


@require_POST
@explained
async def score(request: HttpRequest) -> HttpResponse:
    body = {"session": request.GET.get("id", "")}
    record, _, work = await prepare_scoring(get_runtime(), body, "dashboard")
    await start_work(work, key=record.id)
    return HttpResponse(status=204, headers={"HX-Trigger": "scoring"})


@require_safe
@explained
async def export(request: HttpRequest) -> HttpResponseBase:
    await get_runtime().recorder.flush()
    session = request.GET.get("id", "")
    document = await sync_to_async(lambda: encode(atif_of(session)))()
    return attachment(
        f"{slugify(session)[:60] or 'session'}.atif.json", "application/json", document
    )


async def _detail(request: HttpRequest, session_id: str, config: Config) -> HttpResponse:
    """An open page asks again with the version that it shows, and gets only its story."""
    session = await Session.objects.filter(id=session_id).afirst() or Session(id=session_id)
    context: dict[str, Any] = {"version": await version_of(session)}
    is_poll = "HX-Request" in request.headers and "seen" in request.GET
    if is_poll and request.GET["seen"] == context["version"]:
        return HttpResponse(status=204)
    context |= await sync_to_async(story_of)(session, request.GET.get("page"), config.prices)
    if not is_poll:
        editor = SessionEditor(VERIFIER, session.id, session.parent, config)
        context["form"] = await Form(editor).with_extras()
    template = "sessions/story.html" if is_poll else "sessions/detail.html"
    return await sync_to_async(render)(request, template, context)


def _listing(search: str, number: str | None, config: Config) -> dict[str, Any]:
    seen = Session.objects.order_by("-last_seen", "id")
    if search:
        seen = seen.filter(Q(id__icontains=search) | Q(client__icontains=search) | Q(parent=search))
    page = Paginator(seen, PAGE_SIZE).get_page(number)
    sessions = list(page)
    if not page.has_previous():
        awaited = SessionOverride.objects.filter(session__icontains=search).exclude(
            session__in=Session.objects.values("id")
        )
        sessions[:0] = [Session(id=row.session) for row in awaited.order_by("session")]
    tasks = tasks_of([session.id for session in sessions])
    rows = [Row(session, config, tasks.get(session.id, "")) for session in sessions]
    return {"rows": rows, "page": page, "search": search}


def session_url(session: str) -> str:
    # In the query, since a browser would rewrite an id such as ".." in the path.
    return f"/sessions/?id={quote(session, safe='')}"
