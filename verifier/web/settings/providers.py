"""The Providers card: the list of routes, and the dialog that edits one."""

from functools import partial
from typing import Any

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from verifier.core.errors import InvalidRequest, NotFound
from verifier.core.routes.route import Route
from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config
from verifier.web.playground.clients.connection import Connection
from verifier.web.responses import explained
from verifier.web.settings.cards.editor import SAVED, Form, latest_config, show, submit
from verifier.web.settings.presets import PRESETS, Preset
from verifier.web.settings.probe import ProbeResult, probe
from verifier.web.settings.route_editor import RouteEditor


def listing(request: HttpRequest, config: Config) -> dict[str, Any]:
    origin = request.build_absolute_uri("/").removesuffix("/")
    routes = [
        (route, Connection(origin, route.name, route.model, needs_token=False).base_url)
        for route in config.routes.routes.values()
    ]
    return {"config": config, "routes": routes, "local": get_runtime().local.status}


@require_safe
async def routes(request: HttpRequest) -> HttpResponse:
    return render(request, "settings/routes.html", listing(request, await latest_config()))


@require_http_methods(["GET", "HEAD", "POST"])
async def local_status(request: HttpRequest) -> HttpResponse:
    """A POST accepts the offer of a better model."""
    if request.method == "POST":
        get_runtime().local.upgrade()
    return render(request, "settings/local.html", {"local": get_runtime().local.status})


@require_http_methods(["GET", "POST"])
@explained
async def edit(request: HttpRequest, name: str = "") -> HttpResponse:
    open_editor = partial(RouteEditor, name)
    if request.method == "GET":
        form = Form(open_editor(await latest_config()))
        return render(request, "settings/route.html", {"form": form, "presets": PRESETS})

    posted = request.POST.dict()
    for preset in PRESETS:
        if posted.get("do") == f"preset:{preset.route.name}":
            posted = _with_preset(posted, preset, open_editor(await latest_config()))
    form = await submit(posted, open_editor)
    if form.saved:
        return HttpResponse(status=204, headers={SAVED: "true"})
    report = None
    if form.action == "test" and not form.invalid:
        try:
            report = await _probe(form.editor.route(form.changes))
        except InvalidRequest as error:
            form.mark(error.fields)
    chosen = next((preset for preset in PRESETS if preset.route.url == form.values["url"]), None)
    return show(request, form, presets=PRESETS, chosen=chosen, report=report)


def _with_preset(posted: dict[str, Any], preset: Preset, editor: RouteEditor) -> dict[str, Any]:
    """Replaces the addresses, and what the last preset filled in. What was typed stays."""
    url = posted.get("url", "").strip()
    last = next((it.route for it in PRESETS if it.route.url == url), Route(name=""))
    filled = posted | {"do": "check"}
    for slot in editor.slots():
        key, text = slot.setting.key, posted.get(slot.setting.key, "").strip()
        is_typed = text not in ("", slot.text_for(getattr(last, key, None)))
        if key in ("url", "messages_url") or not is_typed:
            filled[key] = slot.text_for(getattr(preset.route, key, None))
    # A key, or its variable, that was meant for another address must not go to this one.
    if url not in ("", preset.route.url):
        filled["key"] = filled["key_variable"] = ""
    return filled


@require_POST
@explained
async def test(request: HttpRequest, name: str) -> HttpResponse:
    route = (await latest_config()).routes.named(name)
    if route.capabilities.embedded:
        raise NotFound(_("The embedded model has no provider to test."))
    return render(request, "settings/report.html", {"report": await _probe(route)})


async def _probe(route: Route) -> ProbeResult:
    runtime = get_runtime()
    return await probe(runtime.llm, route, runtime.config.current.settings.verifier_effort)


@require_POST
@explained
async def make_default(request: HttpRequest, name: str) -> HttpResponse:
    await sync_to_async(get_runtime().config.make_default)(name)
    return render(request, "settings/routes.html", listing(request, await latest_config()))


@require_POST
@explained
async def delete(request: HttpRequest, name: str) -> HttpResponse:
    await sync_to_async(get_runtime().config.delete_route)(name)
    return render(request, "settings/routes.html", listing(request, await latest_config()))
