"""The cards of the settings page. An app registers one for each of its settings groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from verifier.core.settings.declaration import SettingsGroup

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

    from verifier.web.settings.cards.global_editor import GlobalEditor


@dataclass(frozen=True)
class Card:
    name: str  # in URLs: /settings/#name opens the card
    title: "StrOrPromise"
    description: "StrOrPromise"
    group: type[SettingsGroup]
    advanced: tuple[str, ...] = ()  # keys that start folded away
    #: From the group as drafted to a line beside the Save button.
    summary: Callable[[Any], str] | None = None
    position: int = 50
    editor: "type[GlobalEditor] | None" = None  # for a card that does more than edit its fields


CARDS: dict[str, Card] = {}


def register_card(card: Card) -> Card:
    CARDS[card.name] = card
    return card
