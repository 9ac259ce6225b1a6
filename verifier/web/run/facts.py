"""What a run spent, and the settings that it ran with."""

from dataclasses import dataclass

from django.utils.translation import gettext as _
from msgspec.structs import replace

from verifier.core.runs.cost import cost_of
from verifier.core.runs.record import RunRecord
from verifier.core.settings.declaration import SETTINGS
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.codec import encode
from verifier.core.wire.reply import Usage

LONGEST_VALUE = 2_000


@dataclass(frozen=True)
class Spending:
    label: str
    usage: Usage
    cost: float | None


def spending_of(run: RunRecord, prices: PriceTable) -> list[Spending]:
    answers = replace(run, verifier_usage=Usage())
    verdicts = replace(run, answer_usage=Usage(), candidates=[])
    return [
        Spending(label, part.usage, cost_of(part, prices))
        for label, part in ((_("Answers"), answers), (_("Verifier"), verdicts), (_("Total"), run))
    ]


def settings_of(run: RunRecord) -> list[tuple[str, str]]:
    """Labels and values. A blank verifier is shown as the one that it came to."""
    used = {"verifierProvider": run.verifier_route, "verifierModel": run.verifier_model}
    return [
        (str(SETTINGS[key].label) if key in SETTINGS else key, _shown(used.get(key) or value))
        for key, value in run.settings.items()
        if key != "enabled" or not value
    ]


def parameters_of(run: RunRecord) -> list[tuple[str, str]]:
    return [(name, _shown(value)[:LONGEST_VALUE]) for name, value in run.parameters.items()]


def _shown(value: object) -> str:
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else encode(value).decode()
