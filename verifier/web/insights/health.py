"""Checks of a verifier, from the figures of `verifier.storage.measures.symptoms`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext as _

from verifier.core.intervals import Interval, interval_of_sums
from verifier.web.insights.shares import Share

#: A check is bad when its whole interval lies outside these, and fine when it lies inside.
SLOT_LIMITS = (-0.05, 0.05)
FLIP_LIMITS = (0.0, 0.2)
LENGTH_LIMITS = (0.3, 0.7)
UNREADABLE_LIMITS = (0.0, 0.05)

#: The verdicts of one run are not independent, so fewer runs than this show nothing either way.
FEWEST_RUNS = 10

Status = Literal["fine", "bad", "unsure", "unmeasured"]


@dataclass(frozen=True)
class Check:
    name: str
    label: str
    meaning: str
    value: float | None
    interval: Interval
    limits: Interval
    runs: int
    advice: str
    share: Share | None = None  # None where the value is a reward

    @property
    def status(self) -> Status:
        (low, high), (least, most) = self.interval, self.limits
        if self.value is None:
            return "unmeasured"
        if self.runs < FEWEST_RUNS:
            return "unsure"
        if low > most or high < least:
            return "bad"
        return "fine" if least <= low and high <= most else "unsure"


def checks_of(figures: Mapping[str, float]) -> list[Check]:
    longer = Share.named("longer", figures)
    return [
        _slot_bias(figures),
        _share_check(
            "flips",
            _("Flips between orders"),
            _("Pairs whose winner changed when the two answers changed places."),
            Share.named("flips", figures),
            FLIP_LIMITS,
            _(
                "The verifier often cannot tell these answers apart. Try a stronger verifier, more "
                "effort or sharper criteria. If the answers really are alike, sample fewer."
            ),
        ),
        _share_check(
            "longer",
            _("Preference for length"),
            _("Pairs in which the longer answer did better. Half means no preference."),
            longer,
            LENGTH_LIMITS,
            _(
                "Longer answers usually win. Review some runs to see whether they deserve to; if "
                "not, say in the criteria that length earns nothing."
            )
            if 2 * longer.hits > longer.cases
            else _(
                "Shorter answers usually win. Review some runs to see whether they deserve to; if "
                "not, say in the criteria what a complete answer holds."
            ),
        ),
        _share_check(
            "unreadable",
            _("Unreadable verdicts"),
            _("Verdicts that failed or gave no scores, even when asked again."),
            Share.named("unreadable", figures),
            UNREADABLE_LIMITS,
            _(
                "A failed verdict shows its cause on the run's page. For rate limits, give the "
                "route a concurrency limit; for missing scores, lower the verifier's effort or set "
                "scoring to choice."
            ),
        ),
    ]


def _share_check(
    name: str, label: str, meaning: str, share: Share, limits: Interval, advice: str
) -> Check:
    runs = share.runs or 0
    return Check(name, label, meaning, share.value, share.interval, limits, runs, advice, share)


def _slot_bias(figures: Mapping[str, float]) -> Check:
    runs, total = int(figures.get("slot runs", 0)), figures.get("slot", 0)
    return Check(
        "slot",
        _("Slot bias"),
        _("The reward that an answer gains just by being shown first."),
        total / runs if runs else None,
        interval_of_sums(runs, total, figures.get("slot squared", 0)),
        SLOT_LIMITS,
        runs,
        _(
            "The verifier favours one place. LAV corrects for that by changing places, which costs "
            "verdicts. A stronger verifier or more effort usually has less of it."
        ),
    )
