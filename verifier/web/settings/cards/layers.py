"""The two layers of settings that a card can edit: the global one, and a session's."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from asgiref.sync import sync_to_async
from django.urls import reverse
from django.utils.translation import gettext as _

from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config
from verifier.web.settings.cards.drafts import Slot
from verifier.web.settings.cards.editor import CardEditor
from verifier.web.settings.cards.registry import Card


class GlobalEditor(CardEditor):
    def __init__(self, card: Card, config: Config) -> None:
        self.card, self.config = card, config
        self.name, self.advanced = card.name, card.advanced or self.advanced
        self.url = reverse("settings-card", args=[card.name])

    def slots(self) -> list[Slot]:
        return [
            Slot(
                item, self.config.saved.get(key), item.default, locked=key in self.config.from_file
            )
            for key, item in self.card.group.declared.items()
        ]

    async def save(self, changes: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
        await sync_to_async(get_runtime().config.save_settings)(changes, expected=expected)

    def summary(self, values: Mapping[str, Any]) -> str:
        return self.card.summary(self.card.group.resolve(values)) if self.card.summary else ""


class SessionEditor(GlobalEditor):
    def __init__(self, card: Card, session: str, parent: str, config: Config) -> None:
        super().__init__(card, config)
        self.session, self.parent = session, parent
        self.url = f"{reverse('session-card')}?{urlencode({'id': session})}"

    def slots(self) -> list[Slot]:
        own = self.config.overrides.get(self.session, {})
        slots = []
        for key, item in self.card.group.declared.items():
            beneath = (
                (_("From parent session"), self.config.overrides.get(self.parent, {})),
                (_("From global settings"), self.config.saved),
                (_("Default"), {key: item.default}),
            )
            source, layer = next(pair for pair in beneath if key in pair[1])
            slots.append(Slot(item, own.get(key), layer[key], source))
        return slots

    async def save(self, changes: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
        save = sync_to_async(get_runtime().config.save_session)
        await save(self.session, changes, expected=expected)
