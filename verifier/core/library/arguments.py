"""Turns a call's keyword arguments into a route and settings."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from verifier.core.errors import InvalidRequest
from verifier.core.routes.checks import route_problems
from verifier.core.routes.route import EMBEDDED_ROUTE, FROM_CALLER, LOCAL, Route
from verifier.core.routes.table import RouteTable
from verifier.core.settings.groups import Settings

NEEDS_URL = "Give the provider's URL, or use the model “local”."

_ROUTE_FIELDS = {
    "base_url": "url",
    "api_key": "key",
    "protocol": "protocol",
    "extra_body": "extra_body",
    "concurrency": "concurrency",
}


class Options(TypedDict, total=False):
    """The route, then the settings."""

    base_url: str
    api_key: str | None
    protocol: str
    extra_body: dict[str, Any]
    concurrency: int

    criteria: str | dict[str, str]
    schedule: str
    repeats: int
    pivots: int
    seed: int
    scoring: str
    verifier_effort: str
    verifier_context_tokens: int
    candidate_models: Sequence[str]
    deadline_seconds: int


def configure(options: Mapping[str, Any], **own: tuple[str, object]) -> tuple[RouteTable, Settings]:
    """`own` maps the call's own parameters to the setting and the value that each stands for."""
    given = {name: value for name, value in options.items() if value is not None}
    routes, problems = _routes({name: given.pop(name) for name in _ROUTE_FIELDS if name in given})
    declared = {item.attribute: item for item in Settings.declared.values()}
    if unknown := given.keys() - Options.__optional_keys__:
        raise TypeError(f"Unexpected keyword arguments: {', '.join(sorted(unknown))}.")
    values = {}
    for name, (attribute, value) in ({n: (n, v) for n, v in given.items()} | own).items():
        try:
            values[declared[attribute].key] = declared[attribute].kind.clean(value)
        except ValueError as error:
            problems[name] = str(error)
    settings = Settings.resolve(values)
    if routes.default is None and settings.verifier_model != LOCAL:
        problems.setdefault("base_url", NEEDS_URL)
    if problems:
        raise InvalidRequest(problems)
    return routes, settings


def _routes(given: Mapping[str, Any]) -> tuple[RouteTable, dict[str, str]]:
    if "base_url" not in given:
        return RouteTable({LOCAL: EMBEDDED_ROUTE}, None), {}
    fields = {_ROUTE_FIELDS[name]: value for name, value in given.items()}
    # An SDK's `client.base_url` is an object, and ends in a slash.
    fields["url"] = str(fields["url"]).rstrip("/")
    route = Route(name=FROM_CALLER, **fields)
    found = route_problems(route)
    problems = {name: found[field] for name, field in _ROUTE_FIELDS.items() if field in found}
    return RouteTable({FROM_CALLER: route, LOCAL: EMBEDDED_ROUTE}, route), problems
