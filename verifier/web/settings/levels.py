"""The verifier card's one leading choice. A level is a name for a few settings' values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from verifier.core.settings.groups import Settings

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Level:
    name: str
    label: "StrOrPromise"
    description: "StrOrPromise"
    values: Mapping[str, Any]


def _on(sampling: str, candidates: int) -> dict[str, Any]:
    return {"enabled": True, "sampling": sampling, "numCandidates": candidates}


OFF = Level("off", _("Off"), _("Every request passes straight through."), {"enabled": False})
LEVELS = (
    OFF,
    Level(
        "shadow",
        pgettext_lazy("level", "Shadow"),
        _("Answers stay as they are. Some are judged afterwards, for Insights."),
        _on("shadow", 3),
    ),
    Level(
        "light",
        pgettext_lazy("level", "Light"),
        _("2 candidates. An agent's reads, tests and builds are not judged."),
        _on("edits", 2),
    ),
    Level(
        "balanced",
        pgettext_lazy("level", "Balanced"),
        _("3 candidates. An agent's reads are not judged."),
        _on("auto", 3),
    ),
    Level(
        "thorough",
        pgettext_lazy("level", "Thorough"),
        _("5 candidates. Every step is judged."),
        _on("always", 5),
    ),
)


def is_off(settings: Settings) -> bool:
    return not settings.enabled or settings.num_candidates < 2


def level_of(settings: Settings) -> Level | None:
    if is_off(settings):
        return OFF
    return next((level for level in LEVELS if settings.overridden(level.values) == settings), None)
