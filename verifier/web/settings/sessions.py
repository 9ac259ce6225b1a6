"""The sessions that the gateway has seen or that have overrides, and a page for each."""

from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

from asgiref.sync import sync_to_async
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from verifier.core.settings.declaration import SETTINGS
from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config
from verifier.storage.sessions.models import Session, SessionOverride
from verifier.web.settings.cards.editor import Form, latest_config, show, submit
from verifier.web.settings.cards.layers import SessionEditor
from verifier.web.settings.own_cards import VERIFIER

PAGE_SIZE = 50


@dataclass(frozen=True)
class Row:
    session: Session
    config: Config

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
        context = await _detail(session, config)
        return render(request, "sessions/detail.html", context)
    search = request.GET.get("q", "").strip()
    context = await sync_to_async(_listing)(search, request.GET.get("page"), config)
    return render(request, "sessions/list.html", context)


@require_safe
async def by_path(request: HttpRequest, session: str) -> HttpResponse:
    return redirect(session_url(session))


@require_POST
async def card(request: HttpRequest) -> HttpResponse:
    session = await _find(request.GET.get("id", ""))
    open_editor = partial(SessionEditor, VERIFIER, session.id, session.parent)
    return show(request, await submit(request.POST, open_editor))


async def _find(session: str) -> Session:
    return await Session.objects.filter(id=session).afirst() or Session(id=session)


async def _detail(session_id: str, config: Config) -> dict[str, Any]:
    session = await _find(session_id)
    return {
        "session": session,
        "children": await Session.objects.filter(parent=session.id).acount(),
        "form": Form(SessionEditor(VERIFIER, session.id, session.parent, config)),
    }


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
    return {"rows": [Row(session, config) for session in sessions], "page": page, "search": search}


def session_url(session: str) -> str:
    # In the query, since a browser would rewrite an id such as ".." in the path.
    return f"/sessions/?id={quote(session, safe='')}"
