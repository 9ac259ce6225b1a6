"""Checks what a caller asks the judge for, naming each bad field."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from judge.config import TAU, EchoSettings
from judge.judgment import Entry, Judgment
from verifier.core.errors import InvalidRequest, NotFound
from verifier.core.routes.route import Target
from verifier.core.settings.kinds import Kind, Text
from verifier.storage.config.snapshot import Config

MAX_CANDIDATES = 4
PROSE = Text(longest=20_000)

_FIELDS: dict[str, Kind] = {
    "user": PROSE,
    "scenario": PROSE,
    "tau": TAU,
    "provider": Text(),
    "model": Text(),
}


def checked_judgment(body: Mapping[str, Any], default_tau: float) -> Judgment:
    """A judgment that is yet to be made."""
    known = (*_FIELDS, "candidates")
    problems = {name: _("No such field.") for name in body if name not in known}

    def clean(name: str, kind: Kind, value: object, *, required: bool) -> Any:
        try:
            cleaned = None if value is None else kind.clean(value)
        except ValueError as error:
            problems[name] = str(error)
            return None
        if required and not cleaned:
            problems[name] = _("Must not be blank.")
        return cleaned

    values = {
        name: clean(name, kind, body.get(name), required=name == "user")
        for name, kind in _FIELDS.items()
    }
    texts = body.get("candidates")
    if not isinstance(texts, list) or not 0 < len(texts) <= MAX_CANDIDATES:
        problems["candidates"] = _("Give 1 to %s candidates.") % MAX_CANDIDATES
        texts = []
    entries = [
        Entry(f"C{index + 1}", clean(f"candidates[{index}]", PROSE, text, required=True))
        for index, text in enumerate(texts)
    ]
    if problems:
        raise InvalidRequest(problems)
    return Judgment(
        user=values["user"],
        scenario=values["scenario"] or "",
        tau=default_tau if values["tau"] is None else values["tau"],
        entries=entries,
    )


def checked_tau(config: Config, tau: object) -> float:
    try:
        return config.group(EchoSettings).echo_tau if tau is None else TAU.clean(tau)
    except ValueError as error:
        raise InvalidRequest({"tau": str(error)}) from None


def judge_target(config: Config, model: str | None = "", provider: str | None = "") -> Target:
    """What is left blank comes from the judge's settings, if it can belong with the rest."""
    saved, routes = config.group(EchoSettings), config.routes
    model, provider = (model or "").strip(), (provider or "").strip()
    try:
        if not model and provider in ("", saved.echo_provider):
            return routes.target(saved.echo_model, saved.echo_provider)
        if model and not provider and saved.echo_provider:
            route, model = routes.locate(model, routes.named(saved.echo_provider))
            provider = route.name
        return routes.target(model, provider)
    except NotFound as error:
        raise InvalidRequest({"provider" if provider else "model": str(error)}) from None
