"""The Client keys card of the settings page."""

from channels.db import database_sync_to_async
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from verifier.services.runtime import get_runtime
from verifier.storage.keys.changes import add_key, revoke_key, set_budgets
from verifier.storage.keys.spending import uses_of
from verifier.web.responses import explained


@require_safe
async def listing(request: HttpRequest) -> HttpResponse:
    return await _with_keys(request, "keys/list.html")


@require_POST
@explained
async def add(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("name", "").strip()
    budgets = {field: text for field, text in request.POST.dict().items() if text}
    key = await database_sync_to_async(add_key)(get_runtime().config, name, budgets)
    return await _with_keys(request, "keys/made.html", name=name, secret=key)


@require_POST
@explained
async def budget(request: HttpRequest, name: str) -> HttpResponse:
    await database_sync_to_async(set_budgets)(get_runtime().config, name, request.POST.dict())
    return await _with_keys(request, "keys/list.html")


@require_POST
@explained
async def revoke(request: HttpRequest, name: str) -> HttpResponse:
    await database_sync_to_async(revoke_key)(get_runtime().config, name)
    return await _with_keys(request, "keys/list.html")


async def _with_keys(request: HttpRequest, template: str, **context: str) -> HttpResponse:
    runtime = get_runtime()
    await runtime.recorder.flush()
    uses = await database_sync_to_async(uses_of)(runtime.config.current.keys.values())
    return render(request, template, {"uses": uses, **context})
