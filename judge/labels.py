"""A judgment in plain words."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from django.utils.translation import gettext, pgettext
from django.utils.translation import gettext_lazy as _

from judge.judgment import Judgment, Standing
from judge.rewards import Stage, merit

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

STAGE_LABELS: dict[Stage, "StrOrPromise"] = {
    "perception": _("Perception"),
    "mental_state": _("Mental state"),
    "strategy": _("Strategy"),
}
_ADVICE: dict[Stage, "StrOrPromise"] = {
    "perception": _("Look again at how they said it, and answer the feeling that the cues show."),
    "mental_state": _("Work out what they need but have not said, and speak to that."),
    "strategy": _("Choose support that meets the need: listen, reassure, or offer concrete help."),
}


def stage_names(stages: Iterable[Stage]) -> str:
    return pgettext("list separator", ", ").join(str(STAGE_LABELS[stage]) for stage in stages)


def advice_for(standing: Standing) -> str:
    if weakest := standing.reward.weakest:
        return " ".join(str(_ADVICE[stage]) for stage in weakest)
    return gettext("Every stage has the top score.")


def notice_for(judgment: Judgment, standings: Sequence[Standing]) -> str:
    """What a reader must know before trusting the ranking. Blank where there is nothing."""
    if not standings:
        return ""
    best, notices = standings[0], []
    if len(judgment.entries) == 1:
        notices.append(gettext("With one reply there is nothing to compare, so no SDCA credit."))
    elif len(standings) == 1:
        notices.append(gettext("Only one reply was judged, so there is nothing to compare."))
    elif tied := [s.entry.id for s in standings[1:] if merit(s.reward) == merit(best.reward)]:
        names = ", ".join([best.entry.id, *tied])
        notices.append(gettext("%s tie, so the one given first leads.") % names)
    if not best.reward.gates[0]:
        notices.append(gettext("No reply passes the perception gate."))
    elif demoted := _demoted(standings):
        notices.append(
            gettext("Ranked below a lower total, because the perception gate is closed: %s.")
            % ", ".join(demoted)
        )
    return " ".join(notices)


def _demoted(standings: Sequence[Standing]) -> list[str]:
    lowest = min(s.reward.total for s in standings if s.reward.gates[0])
    return [s.entry.id for s in standings if not s.reward.gates[0] and s.reward.total > lowest]
