"""A route's fields, declared as settings so that a card can edit them."""

import json
from itertools import combinations
from typing import TYPE_CHECKING, Any

import msgspec
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from verifier.core.routes.checks import MAX_CONCURRENCY
from verifier.core.settings import kinds
from verifier.core.settings.declaration import Setting
from verifier.core.wire.protocols import PROTOCOLS
from verifier.web.settings.cards.drafts import Secret
from verifier.web.settings.cards.widgets import Paragraph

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


class ProtocolSet(kinds.Choice):
    """Each option is some protocols, as text."""

    def clean(self, value: object) -> Any:
        return tuple(super().clean(value).split(" + "))

    def format(self, value: str | tuple[str, ...]) -> str:
        return value if isinstance(value, str) else " + ".join(value)


_PROTOCOL_SETS = tuple(
    " + ".join(names) for n in range(len(PROTOCOLS) + 1) for names in combinations(PROTOCOLS, n)
)


def _field(
    key: str, kind: kinds.Kind, label: "StrOrPromise", help: "StrOrPromise", default: Any = ""
) -> Setting:
    return Setting(key, key, kind, default, label, help, frozenset({"owner"}))


FIELDS = (
    _field(
        "name",
        kinds.Text(),
        _("Name"),
        _("Clients pick this route by it: model@name. It cannot be changed later."),
    ),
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
        "serves",
        ProtocolSet(_PROTOCOL_SETS),
        _("Serves"),
        _("Requests in any other protocol are translated. Automatic finds out from the provider."),
        default=(),
    ),
    _field(
        "protocol",
        kinds.Choice(("", *PROTOCOLS)),
        _("Protocol"),
        _("Only for the calls that LAV makes itself, such as verdicts."),
    ),
    _field(
        "concurrency",
        kinds.Integer(0, MAX_CONCURRENCY),
        _("Calls at once"),
        _("Further calls wait their turn. 0 sets no limit."),
        default=0,
    ),
    _field(
        "model_map",
        JsonObject(),
        _("Model names"),
        _(
            "A JSON object from a name that clients ask for to one of this provider's models, "
            'such as {"claude-*": "big"}. * is any text.'
        ),
        default={},
    ),
    _field(
        "extra_body",
        JsonObject(),
        _("Extra body fields"),
        _("A JSON object that is added to each verifier call."),
        default={},
    ),
)
BASIC = ("name", "url", "key", "forget_key", "model")
KEY_FIELDS = ("key", "forget_key")
