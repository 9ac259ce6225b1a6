"""Mistakes in the LAV_* variables and the config file that only show once Django is set up."""

import logging
import os
from difflib import get_close_matches
from typing import Any

from django.conf import settings
from django.core import checks

from lavsite.environment import VARIABLES, BadVariable
from verifier.core.errors import InvalidRequest
from verifier.core.routes.checks import key_problem, url_problem
from verifier.core.settings.declaration import SETTINGS
from verifier.storage.config.file import read_config_file
from verifier.storage.config.snapshot import Config
from verifier.storage.config.store import clean_settings

log = logging.getLogger(__name__)

SHORTEST_TOKEN = 20
#: What `lav attempt` sets for its commands, and what only LAV's tests read.
_NOT_SETTINGS = ("LAV_ATTEMPT", "LAV_TEST_")


def check_variables() -> None:
    url = settings.LAV_UPSTREAM_URL
    problems = {
        "LAV_UPSTREAM_URL": url and url_problem(url),
        "LAV_UPSTREAM_KEY": key_problem(settings.LAV_UPSTREAM_KEY),
        "LAV_TOKEN": key_problem(settings.LAV_TOKEN),
    }
    if not url and (settings.LAV_UPSTREAM_KEY or settings.LAV_UPSTREAM_MODEL):
        problems["LAV_UPSTREAM_URL"] = "Must be set when LAV_UPSTREAM_KEY or _MODEL is."
    for name in sorted(os.environ.keys() - VARIABLES):
        if not name.startswith("LAV_") or name.startswith(_NOT_SETTINGS):
            continue
        # Only near misses stop startup: a script may keep variables of its own, such as LAV_URL.
        meant = get_close_matches(name, VARIABLES, n=1, cutoff=0.88)
        if meant and meant[0] not in os.environ:
            problems[name] = f"No such variable. Did you mean {meant[0]}?"
        else:
            log.warning("%s is ignored: LAV has no such variable.%s", name, _as_setting(name))
    for name, problem in problems.items():
        if problem:
            raise BadVariable(name, problem)


def _as_setting(variable: str) -> str:
    spelling = variable.removeprefix("LAV_").replace("_", "").lower()
    key = next((key for key in SETTINGS if key.lower() == spelling), None)
    return f" Set {key} in the dashboard, or in the file that LAV_CONFIG names." if key else ""


def check_config_file() -> None:
    try:
        read_config_file(settings.LAV_CONFIG)
    except InvalidRequest as error:
        _refuse_config_file(error.fields)


def check_file_can_serve(config: Config) -> None:
    """What needs the saved routes, or providers' keys, which other commands may go without."""
    problems = {
        f"routes.{name}.key_variable": problem
        for name, route in config.routes.routes.items()
        if route.from_file and route.key_variable
        if (problem := key_problem(route.own_key) if route.own_key else "That variable is not set.")
    }
    try:
        clean_settings({key: config.saved[key] for key in config.from_file}, "owner", config)
    except InvalidRequest as error:
        problems |= {f"settings.{key}": problem for key, problem in error.fields.items()}
    if problems:
        _refuse_config_file(problems)


def _refuse_config_file(problems: dict[str, str]) -> None:
    lines = "".join(f"\n  {key}: {problem}" for key, problem in problems.items())
    raise BadVariable("LAV_CONFIG", f"Cannot use {settings.LAV_CONFIG}.{lines}") from None


def check_deployment(**kwargs: Any) -> list[checks.CheckMessage]:
    messages: list[checks.CheckMessage] = []
    if len(settings.LAV_TOKEN) < SHORTEST_TOKEN:
        messages.append(
            checks.Warning(
                f"LAV_TOKEN is not set, or has fewer than {SHORTEST_TOKEN} characters.",
                hint="Make one with: openssl rand -hex 32",
                id="lavsite.W001",
            )
        )
    on_postgresql = "postgresql" in str(settings.DATABASES["default"]["ENGINE"])
    if on_postgresql and not settings.LAV_REDIS_URL:
        messages.append(
            checks.Warning(
                "Without Redis, a page cannot watch the runs of another worker.",
                hint="Set LAV_REDIS_URL if there are several workers.",
                id="lavsite.W002",
            )
        )
    return messages
