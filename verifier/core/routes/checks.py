"""What makes a route valid."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from verifier.core.errors import InvalidRequest
from verifier.core.i18n import gettext as _
from verifier.core.routes.route import FROM_ENVIRONMENT, LOCAL, Route
from verifier.core.routes.table import LONGEST_MODEL, RouteTable, length_problem
from verifier.core.wire.protocols import PROTOCOLS

MAX_CONCURRENCY = 10_000
MAX_MAPPED_MODELS = 100


def url_problem(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        return _("Must be an http:// or https:// URL.")
    if parts.username or parts.password or parts.query or parts.fragment:
        # URLs are shown on pages, so they must not carry secrets.
        return _("Must have no user name, password or query. The key has its own field.")
    return ""


def key_problem(key: str) -> str:
    return "" if re.fullmatch(r"[!-~]*", key) else _("Must be ASCII, without spaces.")


def checked_route(route: Route, table: RouteTable, *, new: bool, forget_key: bool = False) -> Route:
    """The route as it would be saved. A blank key keeps the stored one, unless a URL changes."""
    route = replace(route, url=route.url.rstrip("/"), messages_url=route.messages_url.rstrip("/"))
    problems = route_problems(route)
    old = None if new else table.named(route.name)
    if new and route.name in table.routes:
        problems.setdefault("name", _("A route with this name exists."))
    if old and not route.key and not forget_key:
        moved = {route.url, route.messages_url} - {old.url, old.messages_url, ""}
        if moved and old.key:
            problems["key"] = _("Enter the key again to send it to a new URL.")
        route = replace(route, key=old.key)
    if problems:
        raise InvalidRequest(problems)
    return route


def route_problems(route: Route) -> dict[str, str]:
    problems = {
        "url": url_problem(route.url),
        "messages_url": route.messages_url and url_problem(route.messages_url),
        "key": key_problem(route.key),
        "model": length_problem(route.model),
    }
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", route.name):
        problems["name"] = _("Use up to 40 lower-case letters, digits, hyphens and underscores.")
    elif route.name in (LOCAL, FROM_ENVIRONMENT):
        problems["name"] = _("This name is reserved.")
    variable = route.key_variable
    if variable.upper().startswith("LAV_") or not re.fullmatch(r"([A-Z_][A-Z0-9_]*)?", variable):
        problems["key_variable"] = _("Must be a variable's name in capitals, not one of LAV's own.")
    if not route.model.isprintable():
        problems["model"] = _("Must be one line of text.")
    if route.protocol and route.protocol not in PROTOCOLS:
        problems["protocol"] = _("Must be one of: %s.") % ", ".join(PROTOCOLS)
    if not all(isinstance(name, str) and name in PROTOCOLS for name in route.serves):
        problems["serves"] = _("Must be one of: %s.") % ", ".join(PROTOCOLS)
    elif route.serves and route.protocol and route.protocol not in route.serves:
        problems.setdefault("protocol", _("Must be a protocol that the provider serves."))
    if not _is_model_map(route.model_map):
        problems["model_map"] = _("Must map up to %s model names to model names.") % (
            MAX_MAPPED_MODELS
        )
    if not isinstance(route.extra_body, dict):
        problems["extra_body"] = _("Must be a JSON object.")
    if not 0 <= route.concurrency <= MAX_CONCURRENCY:
        problems["concurrency"] = _("Must be a whole number from %(least)s to %(most)s.") % {
            "least": 0,
            "most": MAX_CONCURRENCY,
        }
    return {field: problem for field, problem in problems.items() if problem}


def _is_model_map(value: object) -> bool:
    return (
        isinstance(value, dict)
        and len(value) <= MAX_MAPPED_MODELS
        and all(
            isinstance(name, str) and name.isprintable() and 0 < len(name) <= LONGEST_MODEL
            for name in (*value, *value.values())
        )
    )
