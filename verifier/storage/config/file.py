"""Settings and routes from the TOML file that LAV_CONFIG names. It is read once, at startup."""

import tomllib
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from verifier.core.errors import InvalidRequest
from verifier.core.routes.checks import route_problems
from verifier.core.routes.route import Route
from verifier.core.settings.declaration import SETTINGS, clean_changes

_ROUTE_TYPES = {
    name: kind
    for name, kind in (get_type_hints(Route) | {"default": bool}).items()
    if name not in ("name", "key", "from_file")
}


@dataclass(frozen=True)
class ConfigFile:
    settings: dict[str, Any] = field(default_factory=dict)
    routes: dict[str, Route] = field(default_factory=dict)
    default: str = ""  # the route that is marked so


@cache
def read_config_file(path: str) -> ConfigFile:
    """A blank path is an empty file. Raises InvalidRequest, which names each bad key."""
    if not path:
        return ConfigFile()
    document = _parse(Path(path).expanduser())
    problems = _unknown("", document, ("settings", "routes"))
    settings = _settings(_table("settings", document.get("settings", {})), problems)
    tables = _table("routes", document.get("routes", {}))
    routes = {name: _route(name, table, problems) for name, table in tables.items()}
    marked = [name for name, table in tables.items() if table.get("default")]
    problems |= {f"routes.{name}.default": "Only one route can be." for name in marked[1:]}
    if problems:
        raise InvalidRequest(problems)
    return ConfigFile(settings, routes, next(iter(marked), ""))


def _parse(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidRequest({"file": f"Cannot be read: {error.strerror}."}) from None
    except ValueError as error:
        raise InvalidRequest({"file": f"Must be TOML in UTF-8: {error}."}) from None


def _table(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidRequest({name: f"Must be a table, which starts with [{name}]."})
    return value


def _unknown(prefix: str, table: dict[str, Any], known: tuple[str, ...]) -> dict[str, str]:
    def hint(key: str) -> str:
        meant = get_close_matches(key, known, n=1)
        return f"Did you mean {meant[0]}?" if meant else f"The keys are: {', '.join(known)}."

    return {prefix + key: f"No such key. {hint(key)}" for key in table if key not in known}


def _settings(table: dict[str, Any], problems: dict[str, str]) -> dict[str, Any]:
    problems |= _unknown("settings.", table, tuple(SETTINGS))
    try:
        return clean_changes({key: table[key] for key in table if key in SETTINGS}, "owner")
    except InvalidRequest as error:
        problems |= {f"settings.{key}": problem for key, problem in error.fields.items()}
        return {}


def _route(name: str, value: object, problems: dict[str, str]) -> Route:
    table, prefix = _table(f"routes.{name}", value), f"routes.{name}."
    problems |= _unknown(prefix, table, tuple(_ROUTE_TYPES))
    for secret in table.keys() & {"key", "api_key"}:
        problems[prefix + secret] = "Put the key in a variable, and its name in key_variable."
    fields: dict[str, Any] = {}
    for key in table.keys() & _ROUTE_TYPES.keys():
        try:
            fields[key] = msgspec.convert(table[key], _ROUTE_TYPES[key])
        except msgspec.ValidationError as error:
            problems[prefix + key] = f"{error}."
    fields.pop("default", None)
    route = Route(name=name, from_file=True, **fields)
    for key, problem in route_problems(route).items():
        problems.setdefault(f"routes.{name}" if key == "name" else prefix + key, problem)
    return replace(route, url=route.url.rstrip("/"), messages_url=route.messages_url.rstrip("/"))
