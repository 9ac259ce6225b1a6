"""Finds a verifier that cannot work, or may not, before requests do."""

import asyncio
from collections.abc import Set

from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest, KeyRefused, UpstreamError
from verifier.core.llm.client import LlmClient
from verifier.core.routes.route import LOCAL, Route
from verifier.core.routes.table import RouteTable
from verifier.core.settings.groups import Settings
from verifier.web.settings.levels import is_off
from verifier.web.settings.probe import GLANCE_SECONDS

PROVIDER, MODEL = "verifierProvider", "verifierModel"


def verifier_problem(settings: Settings, routes: RouteTable) -> str:
    """What the settings alone show to be wrong."""
    route = routes.routes.get(settings.verifier_provider)
    if route is None or route.capabilities.embedded:
        return ""
    names = {"route": route.name, "model": settings.verifier_model}
    _model, at, suffix = settings.verifier_model.rpartition("@")
    if at and suffix in routes.routes and suffix != route.name:
        return _("“%(model)s” names another route than “%(route)s”. Change one of them.") % names
    # On a request's own route, a blank model means the request's.
    if not (settings.verifier_model or route.model or route == routes.default):
        return _("“%(route)s” has no default model. Name the verifier's model.") % names
    return ""


def why_unjudged(settings: Settings, routes: RouteTable) -> str:
    """Blank unless LAV is on and its verifier cannot work."""
    problem = "" if is_off(settings) else verifier_problem(settings, routes)
    return problem and _("Requests are not judged. %s") % problem


async def verifier_doubts(
    llm: LlmClient, settings: Settings, routes: RouteTable, changed: Set[str]
) -> list[str]:
    """What may be wrong with the `changed` settings. Raises InvalidRequest for what surely is."""
    names = list(settings.candidate_models) if "candidateModels" in changed else []
    if changed.isdisjoint((PROVIDER, MODEL)):
        return _unknown_routes(names, routes)
    route, model = _named_by(settings, routes)
    if route is None or route.capabilities.embedded:
        return _unknown_routes([*names, settings.verifier_model], routes)

    field = PROVIDER if settings.verifier_provider else MODEL
    listed, doubts = await _ask_for_models(llm, route, routes, field)
    about = {"route": route.name, "model": model}
    if model not in ("", route.model, *listed):
        if "@" in model:
            names.append(model)
        elif listed:
            doubts.append(_("“%(route)s” does not list the model “%(model)s”.") % about)
        elif MODEL not in changed:
            text = _("“%(model)s” was chosen for another provider. Does “%(route)s” serve it?")
            doubts.append(text % about)
    return _unknown_routes(names, routes) + doubts


async def _ask_for_models(
    llm: LlmClient, route: Route, routes: RouteTable, field: str
) -> tuple[list[str], list[str]]:
    """The route's models, if it lists them promptly, and any doubt about its key."""
    # A client's key goes only to the route that its request named.
    keyless = not route.own_key and route != routes.default
    listed: list[str] = []
    try:
        listed = await asyncio.wait_for(llm.models(route), GLANCE_SECONDS)
    except KeyRefused:
        if keyless:
            problem = _("“%s” wants a key, and has none. Give it one under Providers.")
            raise InvalidRequest({field: problem % route.name}) from None
        if route.own_key:
            return [], [_("“%s” refused its key when asked for its models.") % route.name]
    except (UpstreamError, TimeoutError):
        pass
    doubt = _("“%s” has no key, and gets none from clients of other routes. Does it need none?")
    # Gemini lists its models with a prefix that requests need not have.
    listed += [name.removeprefix("models/") for name in listed]
    return listed, [doubt % route.name] if keyless else []


def _named_by(settings: Settings, routes: RouteTable) -> tuple[Route | None, str]:
    """The route is None where the verifier is each request's own model."""
    name, model = settings.verifier_provider, settings.verifier_model
    if name:
        return routes.routes.get(name), model.removesuffix(f"@{name}")
    route, bare = routes.locate(model, routes.default or routes.routes[LOCAL])
    return (route if model else None), bare


def _unknown_routes(models: list[str], routes: RouteTable) -> list[str]:
    text = _("No route is named “%(route)s”, so all of “%(model)s” is sent as the model's name.")
    return [
        text % {"route": model.rpartition("@")[2], "model": model}
        for model in dict.fromkeys(models)
        if "@" in model and model.rpartition("@")[2] not in routes.routes
    ]
