"""Changes configuration, and keeps this process's snapshot of it current.

Every method but `current` uses the database, so async code calls them through `sync_to_async`.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from django.db import OperationalError, transaction
from django.db.models import F
from django.utils.translation import gettext as _

from verifier.core.errors import Conflict, InvalidRequest
from verifier.core.routes.checks import checked_route
from verifier.core.routes.route import Route
from verifier.core.settings.declaration import SETTINGS, Editor, clean_changes
from verifier.core.settings.kinds import RouteName
from verifier.storage.config.models import ROUTE_COLUMNS, Installation, SavedRoute, SavedSetting
from verifier.storage.config.snapshot import Config
from verifier.storage.history.erasing import erase_traces
from verifier.storage.history.models import UnfinishedDeletion
from verifier.storage.keys.requester import LONGEST_SESSION
from verifier.storage.sessions.models import SessionOverride

MOST_USES_NAMED = 5


class ConfigStore:
    def __init__(self, on_change: Callable[[], None] = lambda: None) -> None:
        self._on_change = on_change
        self._current: Config | None = None
        self._loading = threading.Lock()

    @property
    def current(self) -> Config:
        return self._current or self.refresh()

    def refresh(self) -> Config:
        """Picks up changes, whichever process made them."""
        with self._loading:
            if self._current is None or self._current.revision != Installation.get().revision:
                self._current = Config.load()
                self._on_change()
            return self._current

    def save_settings(
        self,
        changes: Mapping[str, object],
        *,
        editor: Editor = "owner",
        expected: Mapping[str, object] | None = None,
    ) -> None:
        """Saves all of `changes` or none. A value of None goes back to the default.

        `expected` holds the saved values (None for none) on which the changes were drafted.
        """
        with self.change() as before:
            cleaned = clean_settings(changes, editor, before)
            # A script may send back all that it read, the file's values included.
            fixed = {key: cleaned.pop(key) for key in before.from_file.intersection(cleaned)}
            if changed := [key for key, value in fixed.items() if value != before.saved[key]]:
                raise InvalidRequest(dict.fromkeys(changed, _("The config file sets this.")))
            _refuse_conflicts(cleaned, expected, before.saved)
            for key, value in cleaned.items():
                if value is None:
                    SavedSetting.objects.filter(key=key).delete()
                else:
                    SavedSetting(key, value).save()

    def save_session(
        self,
        session: str,
        changes: Mapping[str, object],
        *,
        replace_all: bool = False,
        expected: Mapping[str, object] | None = None,
    ) -> None:
        """Like `save_settings`, for one session's overrides. None goes back to inheriting."""
        check_session_id(session)
        with self.change() as before:
            cleaned = clean_settings(changes, "session", before)
            stored = before.overrides.get(session, {})
            _refuse_conflicts(cleaned, expected, stored)
            merged = cleaned if replace_all else {**stored, **cleaned}
            if values := {key: value for key, value in merged.items() if value is not None}:
                SessionOverride(session, values).save()
            else:
                SessionOverride.objects.filter(session=session).delete()

    def save_route(self, route: Route, *, new: bool, forget_key: bool = False) -> None:
        """A new route becomes the default if no saved one is, nor one of the config file."""
        with self.change() as before:
            if not new:
                _refuse_if_from_file(route.name, before)
            route = checked_route(route, before.routes, new=new, forget_key=forget_key)
            columns = {name: getattr(route, name) for name in ROUTE_COLUMNS}
            SavedRoute.objects.update_or_create(name=route.name, defaults=columns)
            default = before.routes.default
            if default and default.from_file:
                return
            if new and not SavedRoute.objects.filter(is_default=True).exists():
                SavedRoute.objects.filter(name=route.name).update(is_default=True)

    def make_default(self, name: str) -> None:
        with self.change() as before:
            if not before.routes.named(name).is_editable:
                raise InvalidRequest({"name": _("This name is reserved.")})
            SavedRoute.objects.update(is_default=False)
            SavedRoute.objects.filter(name=name).update(is_default=True)

    def delete_route(self, name: str) -> None:
        """No other route becomes the default: clients' keys would start going to it unasked."""
        with self.change() as before:
            _refuse_if_from_file(name, before)
            _refuse_if_used(name, before)
            SavedRoute.objects.filter(name=name).delete()

    @contextmanager
    def change(self) -> Iterator[Config]:
        """A transaction after which every process reloads. Gives the state before it."""
        with transaction.atomic():
            # Writing this row first makes changes from all processes queue behind each other.
            Installation.objects.filter(pk=Installation.get().pk).update(revision=F("revision") + 1)
            before, keys = Config.load(), _stored_keys()
            yield before
            if lost_a_key := bool(keys - _stored_keys()):
                UnfinishedDeletion.objects.create()
        self.refresh()
        if lost_a_key:
            with suppress(OperationalError):  # retention tries again
                erase_traces()


def check_session_id(session: object) -> None:
    if not (
        isinstance(session, str) and 0 < len(session) <= LONGEST_SESSION and session.isprintable()
    ):
        raise InvalidRequest(
            {"session": _("Must be text of at most %s characters.") % LONGEST_SESSION}
        )


def clean_settings(changes: Mapping[str, object], editor: Editor, config: Config) -> dict[str, Any]:
    """`clean_changes`, and a route that a setting names must exist."""
    known = config.routes.routes
    problems = {
        key: _("Must be one of: %s.") % ", ".join(known)
        for key, value in changes.items()
        if key in SETTINGS and isinstance(SETTINGS[key].kind, RouteName)
        if isinstance(value, str) and value.strip() and value.strip() not in known
    }
    try:
        cleaned = clean_changes(changes, editor)
    except InvalidRequest as error:
        problems |= error.fields
    if problems:
        raise InvalidRequest(problems)
    return cleaned


def _stored_keys() -> set[str]:
    return set(SavedRoute.objects.exclude(key="").values_list("key", flat=True))


def _refuse_if_from_file(name: str, config: Config) -> None:
    if name in config.routes.routes and config.routes.routes[name].from_file:
        raise InvalidRequest({"name": _("The config file sets this.")})


def _refuse_if_used(route: str, config: Config) -> None:
    layers = [(_("global settings"), config.saved)]
    layers += [(_("session “%s”") % name, layer) for name, layer in config.overrides.items()]
    uses = [
        _("%(setting)s (%(place)s)") % {"setting": SETTINGS[key].label, "place": place}
        for place, layer in layers
        for key, value in layer.items()
        if _names(key, value, route)
    ]
    if len(uses) > MOST_USES_NAMED:
        uses[MOST_USES_NAMED:] = [_("and %s more") % (len(uses) - MOST_USES_NAMED)]
    if uses:
        problem = _("“%(route)s” is in use. Change these first: %(uses)s.")
        raise InvalidRequest({"name": problem % {"route": route, "uses": "; ".join(uses)}})


def _names(key: str, value: object, route: str) -> bool:
    if isinstance(SETTINGS[key].kind, RouteName):
        return value == route
    values = value if isinstance(value, tuple) else (value,)
    return any(isinstance(name, str) and name.endswith(f"@{route}") for name in values)


def _refuse_conflicts(
    cleaned: Mapping[str, object], expected: Mapping[str, object] | None, now: Mapping[str, object]
) -> None:
    if expected is None:
        return
    drafted_on = {
        key: value if value is None else SETTINGS[key].kind.load(value)
        for key, value in expected.items()
        if key in cleaned
    }
    changed = {
        key: now.get(key)
        for key, value in drafted_on.items()
        if now.get(key) not in (value, cleaned[key])
    }
    if changed:
        raise Conflict(changed)
