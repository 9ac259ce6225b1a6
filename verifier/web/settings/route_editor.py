"""A route as the fields of a card."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from asgiref.sync import sync_to_async
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext

from verifier.core.errors import Conflict, InvalidRequest
from verifier.core.routes.checks import checked_route
from verifier.core.routes.route import Route
from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config
from verifier.web.settings.cards.drafts import Slot
from verifier.web.settings.cards.editor import CardEditor, latest_config
from verifier.web.settings.probe import refuse_loop
from verifier.web.settings.route_fields import BASIC, FIELDS, KEY_FIELDS


class RouteEditor(CardEditor):
    name = "route"
    template = "settings/route_body.html"
    layered = False
    advanced = tuple(field.key for field in FIELDS if field.key not in BASIC)

    def __init__(self, route: str, config: Config) -> None:
        """A blank `route` adds one."""
        self.config = config
        self.old = config.routes.named(route) if route else None
        self.url = reverse("route-edit", args=[route]) if route else reverse("route-add")

    def slots(self) -> list[Slot]:
        old = self.old or Route(name="")
        # The key stays out of the form, whose blank field means "keep it".
        stored = asdict(old) | {"key": ""}
        applies = {"name": not self.old, "forget_key": old.key, "move_key": old.key_variable}
        # Keyed, so that the page gives no means of testing a guess at the key.
        stamp = salted_hmac("route key", old.key, algorithm="sha256").hexdigest()[:12]
        stamps = dict.fromkeys(KEY_FIELDS, stamp)
        return [
            Slot(field, stored.get(field.key) or None, field.default, "", stamps.get(field.key, ""))
            for field in FIELDS
            if applies.get(field.key, True)
        ]

    def problems(self, changes: Mapping[str, Any]) -> Mapping[str, str]:
        try:
            self.route(changes)
        except InvalidRequest as error:
            # Required fields that are still blank wait for Save.
            due = {*changes, "key", "move_key"}
            return {key: problem for key, problem in error.fields.items() if key in due}
        return {}

    def route(self, changes: Mapping[str, Any]) -> Route:
        """The route that a save would store, key and all. Raises InvalidRequest."""
        old = self.old
        route = checked_route(
            self._drafted(changes),
            self.config.routes,
            new=old is None,
            forget_key=bool(changes.get("forget_key")),
        )
        inherits_key = old and not route.key and route.key_variable == old.key_variable != ""
        if inherits_key and self._moves(route) and not changes.get("move_key"):
            problem = gettext("Switch this on to send the key in %s to a new URL.")
            raise InvalidRequest({"move_key": problem % route.key_variable})
        return route

    async def save(self, changes: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
        runtime, route = get_runtime(), self.route(changes)
        if self._moves(route):
            await refuse_loop(runtime.llm, route)
        # That check can take seconds, in which another tab may have saved.
        now = RouteEditor(self.old.name if self.old else "", await latest_config())
        before, after = ({slot.setting.key: slot for slot in it.slots()} for it in (self, now))
        if changed := [key for key in changes if before[key] != after.get(key)]:
            raise Conflict(dict.fromkeys(changed))
        await sync_to_async(runtime.config.save_route)(
            now.route(changes), new=self.old is None, forget_key=bool(changes.get("forget_key"))
        )

    def holds(self, changes: Mapping[str, Any]) -> bool:
        drafted = self._drafted(changes)
        stored = self.config.routes.routes.get(drafted.name)
        if stored is None:
            return False
        key = "" if changes.get("forget_key") else drafted.key or stored.key
        url, messages_url = drafted.url.rstrip("/"), drafted.messages_url.rstrip("/")
        return replace(drafted, key=key, url=url, messages_url=messages_url) == stored

    def _moves(self, route: Route) -> bool:
        known = {self.old.url, self.old.messages_url} if self.old else set()
        return bool({route.url, route.messages_url} - known - {""})

    def _drafted(self, changes: Mapping[str, Any]) -> Route:
        values = {"name": "", **(asdict(self.old) if self.old else {}), "key": ""}
        for field in FIELDS:
            if field.key in changes:
                values[field.key] = changes[field.key] or field.default
        return Route(**{f.name: values[f.name] for f in fields(Route) if f.name in values})
