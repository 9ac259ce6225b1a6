"""The verifier app's own cards."""

from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from verifier.core.routes.route import LOCAL
from verifier.core.settings.groups import CheckSettings, CostSettings, HistorySettings, Settings
from verifier.core.tournament.schedule import Rules
from verifier.core.tournament.schedules import SCHEDULES, schedule_for
from verifier.services.runtime import get_runtime
from verifier.web.settings.cards.registry import Card, register_card
from verifier.web.settings.cost_editor import CostEditor
from verifier.web.settings.levels import is_off
from verifier.web.settings.verifier_editor import VerifierEditor


def request_cost(settings: Settings) -> str:
    if is_off(settings):
        return gettext("Each request passes through: 1 call")
    embedded = (settings.verifier_provider or settings.verifier_model) == LOCAL
    rules = Rules(
        candidates=settings.num_candidates,
        pivots=settings.pivots,
        repeats=settings.repeats,
        deterministic=settings.scoring == "choice" or (settings.scoring == "auto" and embedded),
    )
    alone = embedded and get_runtime().local.judges_alone
    schedules = {schedule_for(settings.schedule, t, judges_alone=alone) for t in (False, True)}
    calls = max(SCHEDULES[name].most_calls(rules) for name in schedules)
    counts = {"candidates": settings.num_candidates, "calls": calls}
    if settings.sampling == "shadow":
        return ngettext(
            "%(share)s of requests: %(candidates)s candidates + up to %(calls)s verifier call",
            "%(share)s of requests: %(candidates)s candidates + up to %(calls)s verifier calls",
            calls,
        ) % (counts | {"share": f"{settings.shadow_percent}%"})
    return (
        ngettext(
            "Each request: %(candidates)s candidates + up to %(calls)s verifier call",
            "Each request: %(candidates)s candidates + up to %(calls)s verifier calls",
            calls,
        )
        % counts
    )


def what_is_kept(settings: HistorySettings) -> str:
    if not settings.retention_days:
        return ""
    return ngettext(
        "Runs older than %s day are deleted for good.",
        "Runs older than %s days are deleted for good.",
        settings.retention_days,
    ) % (settings.retention_days,)


VERIFIER = register_card(
    Card(
        "verifier",
        _("LLM-as-a-Verifier"),
        _("How many answers are sampled, who judges them, and by what."),
        Settings,
        summary=request_cost,
        position=0,
        editor=VerifierEditor,
    )
)
register_card(
    Card(
        "check",
        _("Your own check"),
        _("A service of yours, such as tests or a reward model, that vetoes or scores candidates."),
        CheckSettings,
        position=70,
    )
)
register_card(
    Card(
        "history",
        _("History"),
        _("What is stored about each run, and for how long."),
        HistorySettings,
        summary=what_is_kept,
        position=80,
    )
)
register_card(
    Card(
        "cost",
        _("Budget and prices"),
        _("Limits in dollars or tokens, and your own prices."),
        CostSettings,
        position=90,
        editor=CostEditor,
    )
)
