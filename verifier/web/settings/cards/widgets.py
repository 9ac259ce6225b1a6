"""How a draft is shown. The kind of its setting decides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext as _

from verifier.core.routes.table import RouteTable
from verifier.core.settings import kinds
from verifier.core.settings.declaration import SETTINGS, Setting
from verifier.core.verdicts.criteria import AUTO, PRESETS, preset_name
from verifier.web.settings.cards.drafts import Draft, Secret, digest


class Paragraph(kinds.Text):
    """Text that needs several lines."""


@dataclass(frozen=True)
class Widget:
    id: str
    draft: Draft
    routes: RouteTable
    values: Mapping[str, Any]  # of the whole form, as drafted

    @property
    def setting(self) -> Setting:
        return self.draft.slot.setting

    @property
    def control(self) -> str:
        if self.draft.slot.is_switch:
            return "switch"
        match self.setting.kind:
            case kinds.Toggle() | kinds.Choice() | kinds.RouteName():
                return "select"
            case kinds.Rubric() | kinds.PriceList() | Paragraph():
                return "textarea"
            case kinds.Number():
                return "number"
            case Secret():
                return "secret"
            case kinds.ModelName():
                return "model"
            case kinds.ModelList():
                return "models"
        return "text"

    def words_for(self, value: Any) -> str:
        if isinstance(value, bool):
            return _("On") if value else _("Off")
        return self.setting.kind.format(value) or _("Automatic")

    @property
    def placeholder(self) -> str:
        if self.draft.overridden:
            return ""
        example = (
            "my-model 0.30 1.20 0.03" if isinstance(self.setting.kind, kinds.PriceList) else ""
        )
        return self.setting.kind.format(self.draft.slot.inherited) or example

    @property
    def theirs(self) -> str:
        slot = self.draft.slot
        return self.words_for(slot.inherited if slot.stored is None else slot.stored)

    @property
    def options(self) -> list[tuple[str, str]]:
        kind, slot = self.setting.kind, self.draft.slot
        choices: tuple[Any, ...] = (True, False)
        if isinstance(kind, kinds.Choice):
            choices = kind.options
        elif isinstance(kind, kinds.RouteName):
            choices = ("", *self.routes.routes)
        options = {kind.format(choice): self.words_for(choice) for choice in choices}
        if slot.source and self.draft.value != "":
            options.pop("", None)
            options = {"": _("Inherit (%s)") % self.words_for(slot.inherited)} | options
        # Such as a route that was deleted after it was picked.
        options.setdefault(self.draft.text, self.draft.text)
        return list(options.items())

    @property
    def model_route(self) -> str:
        """A model setting `xModel` goes with the route setting `xProvider`, where there is one."""
        provider = self.setting.key.removesuffix("Model") + "Provider"
        return str(self.values.get(provider, "")) if provider in SETTINGS else ""

    @property
    def models_id(self) -> str:
        """Changes whenever the list would, which makes the page load it again."""
        routes = [(route.name, route.url, route.model) for route in self.routes.routes.values()]
        return f"{self.id}-{digest(repr((self.model_route, routes)))}"

    @property
    def models_url(self) -> str:
        return f"{reverse('model-options')}?{urlencode({'route': self.model_route})}"

    @property
    def presets(self) -> Mapping[str, str]:
        return {AUTO: "", **PRESETS} if isinstance(self.setting.kind, kinds.Rubric) else {}

    @property
    def preset(self) -> str:
        return preset_name(str(self.draft.effective))

    @property
    def preset_text(self) -> str:
        return self.presets.get(self.preset, "")
