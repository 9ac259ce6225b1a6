"""The verifier's card for one session, whose values lie over the global ones."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from asgiref.sync import sync_to_async
from django.urls import reverse
from django.utils.translation import gettext as _

from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config
from verifier.web.settings.cards.drafts import Slot
from verifier.web.settings.cards.registry import Card
from verifier.web.settings.verifier_editor import VerifierEditor


class SessionEditor(VerifierEditor):
    unfolded = True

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
