"""Edits the global values of a card's settings."""

from collections.abc import Mapping
from typing import Any

from asgiref.sync import sync_to_async
from django.urls import reverse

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
