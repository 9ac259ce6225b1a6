"""A route as the fields of a card."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

import msgspec
from asgiref.sync import sync_to_async
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from verifier.core.errors import Conflict, InvalidRequest
from verifier.core.routes.checks import MAX_CONCURRENCY, checked_route
from verifier.core.routes.route import Route
from verifier.core.settings import kinds
from verifier.core.settings.declaration import Setting
from verifier.core.wire.protocols import PROTOCOLS
from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config
from verifier.web.settings.cards.drafts import Secret, Slot
from verifier.web.settings.cards.editor import CardEditor, latest_config
from verifier.web.settings.cards.widgets import Paragraph
from verifier.web.settings.probe import refuse_loop

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class JsonObject(Paragraph):
    def parse(self, text: str) -> object:
        try:
            return msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError):
            return text

    def clean(self, value: object) -> Any:
        if not isinstance(value, dict):
            raise ValueError(gettext("Must be a JSON object."))
        return value

    def format(self, value: object) -> str:
        return json.dumps(value, ensure_ascii=False) if value else ""


def _field(
    key: str, kind: kinds.Kind, label: "StrOrPromise", help: "StrOrPromise", default: Any = ""
) -> Setting:
    return Setting(key, key, kind, default, label, help, frozenset({"owner"}))


FIELDS = (
    _field("name", kinds.Text(), _("Name"), _("Clients pick this route by it: model@name.")),
    _field(
        "url",
        kinds.Text(2000),
        _("Base URL"),
        _("As an OpenAI SDK takes it. It usually ends in /v1."),
    ),
    _field(
        "key",
        Secret(8000),
        _("API key"),
        _("Never shown again. Without one, each client's own key is forwarded."),
    ),
    _field(
        "forget_key",
        kinds.Toggle(),
        _("Remove the stored key"),
        _("A blank key field keeps it."),
        default=False,
    ),
    _field(
        "model",
        kinds.ModelName(),
        _("Default model"),
        _("Used where no model is named. Test fills in the list."),
    ),
    _field(
        "key_variable",
        kinds.Text(),
        _("Key variable"),
        _("A variable in LAV's environment that holds the key, so that none is stored."),
    ),
    _field(
        "move_key",
        kinds.Toggle(),
        _("Send its key to a changed URL"),
        _("Needed only when you change a URL and keep the variable."),
        default=False,
    ),
    _field(
        "messages_url",
        kinds.Text(2000),
        _("Anthropic Messages URL"),
        _("Only if the provider serves that API at another address."),
    ),
    _field(
        "protocol",
        kinds.Choice(("", *PROTOCOLS)),
        _("Protocol"),
        _("For the calls that LAV makes itself, such as verdicts."),
    ),
    _field(
        "concurrency",
        kinds.Integer(0, MAX_CONCURRENCY),
        _("Calls at once"),
        _("Further calls wait their turn. 0 sets no limit."),
        default=0,
    ),
    _field(
        "extra_body",
        JsonObject(),
        _("Extra body fields"),
        _("A JSON object that is added to each verifier call."),
        default={},
    ),
)


class RouteEditor(CardEditor):
    name = "route"
    template = "settings/route_body.html"
    layered = False
    advanced = ("key_variable", "move_key", "messages_url", "protocol", "concurrency", "extra_body")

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
        return [
            Slot(field, stored.get(field.key) or None, field.default)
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
        stored = {slot.setting.key: slot.stored for slot in now.slots()}
        if changed := {key: stored.get(key) for key in changes if stored.get(key) != expected[key]}:
            raise Conflict(changed)
        await sync_to_async(runtime.config.save_route)(
            now.route(changes), new=self.old is None, forget_key=bool(changes.get("forget_key"))
        )

    def _moves(self, route: Route) -> bool:
        known = {self.old.url, self.old.messages_url} if self.old else set()
        return bool({route.url, route.messages_url} - known - {""})

    def _drafted(self, changes: Mapping[str, Any]) -> Route:
        values = {"name": "", **(asdict(self.old) if self.old else {}), "key": ""}
        for field in FIELDS:
            if field.key in changes:
                values[field.key] = changes[field.key] or field.default
        return Route(**{f.name: values[f.name] for f in fields(Route) if f.name in values})
