"""The settings page."""

import asyncio
from functools import partial
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from verifier.core.routes.route import Target
from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config
from verifier.web.settings.cards.editor import Form, latest_config, show, submit
from verifier.web.settings.cards.global_editor import GlobalEditor
from verifier.web.settings.cards.registry import CARDS, Card
from verifier.web.settings.probe import offered_models
from verifier.web.settings.providers import listing
from verifier.web.settings.verifier_review import why_unjudged

MOST_TROUBLES = 3


@require_safe
@never_cache
async def page(request: HttpRequest) -> HttpResponse:
    config = await latest_config()
    cards = sorted(CARDS.values(), key=lambda card: card.position)
    forms = [await Form(_editor(card, config)).with_extras() for card in cards]
    context = {"forms": forms, **_troubles(config), **listing(request, config)}
    return render(request, "settings/page.html", context)


@require_POST
async def card(request: HttpRequest, name: str) -> HttpResponse:
    if name not in CARDS:
        raise Http404
    return show(request, await submit(request.POST, partial(_editor, CARDS[name])))


def _editor(card: Card, config: Config) -> GlobalEditor:
    return (card.editor or GlobalEditor)(card, config)


@require_safe
async def troubles(request: HttpRequest) -> HttpResponse:
    return render(request, "settings/troubles.html", _troubles(get_runtime().config.current))


def _troubles(config: Config) -> dict[str, Any]:
    return {
        "misconfigured": why_unjudged(config.settings, config.routes),
        "failing": get_runtime().engine.breaker.failing()[:MOST_TROUBLES],
    }


@require_safe
@never_cache
async def revision(request: HttpRequest) -> HttpResponse:
    """Open cards poll this to learn of changes made elsewhere."""
    return JsonResponse({"revision": get_runtime().config.current.revision})


@require_safe
async def model_options(request: HttpRequest) -> HttpResponse:
    """One route's models by their own names, or every route's as `model@route`."""
    runtime = get_runtime()
    routes = runtime.config.current.routes.routes
    if route := routes.get(request.GET.get("route", "")):
        names = await offered_models(runtime.llm, route)
    else:
        lists = await asyncio.gather(*(offered_models(runtime.llm, r) for r in routes.values()))
        names = [
            Target(route, model).name
            for route, models in zip(routes.values(), lists, strict=True)
            for model in models
        ]
    return render(request, "settings/options.html", {"names": names})
