"""The card with one session's own settings."""

from functools import partial

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from verifier.storage.sessions.models import Session
from verifier.web.settings.cards.editor import show, submit
from verifier.web.settings.own_cards import VERIFIER
from verifier.web.settings.session_editor import SessionEditor


@require_POST
async def card(request: HttpRequest) -> HttpResponse:
    session = request.GET.get("id", "")
    seen = await Session.objects.filter(id=session).afirst()
    open_editor = partial(SessionEditor, VERIFIER, session, seen.parent if seen else "")
    return show(request, await submit(request.POST, open_editor))
