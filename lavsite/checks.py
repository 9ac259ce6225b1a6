"""Mistakes in the LAV_* variables that only show once Django is set up, or in combination."""

import os
from difflib import get_close_matches
from typing import Any

from django.conf import settings
from django.core import checks

from lavsite.environment import VARIABLES, BadVariable
from verifier.core.routes.checks import key_problem, url_problem

SHORTEST_TOKEN = 20


def check_variables() -> None:
    url = settings.LAV_UPSTREAM_URL
    problems = {
        "LAV_UPSTREAM_URL": url and url_problem(url),
        "LAV_UPSTREAM_KEY": key_problem(settings.LAV_UPSTREAM_KEY),
        "LAV_TOKEN": key_problem(settings.LAV_TOKEN),
    }
    if not url and (settings.LAV_UPSTREAM_KEY or settings.LAV_UPSTREAM_MODEL):
        problems["LAV_UPSTREAM_URL"] = "Must be set when LAV_UPSTREAM_KEY or _MODEL is."
    for name in os.environ.keys() - VARIABLES:
        # Only near misses: a script may keep variables of its own, such as LAV_URL.
        meant = get_close_matches(name, VARIABLES, n=1, cutoff=0.88)
        if name.startswith("LAV_") and meant and meant[0] not in os.environ:
            problems[name] = f"No such variable. Did you mean {meant[0]}?"
    for name, problem in problems.items():
        if problem:
            raise BadVariable(name, problem)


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
