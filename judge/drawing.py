"""The boxes and bars in which pages draw a judgment. Sizes are SVG percentages."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from judge.checking import MAX_CANDIDATES
from judge.judgment import Standing
from judge.labels import STAGE_LABELS
from judge.rewards import STAGES, TOP_SCORE
from verifier.core.figures import svg_length

#: The furthest that one of n values can stand from their mean, in deviations.
_WIDEST_CREDIT: float = (MAX_CANDIDATES - 1) ** 0.5


@dataclass(frozen=True)
class Segment:
    label: str
    score: float
    earned: float
    credit: float | None
    note: str = ""
    gate: bool | None = None  # the gate after it, if there is one
    is_cut: bool = False  # an earlier gate is closed
    is_weakest: bool = False

    @property
    def width(self) -> str:
        return svg_length(self.score / TOP_SCORE)

    @property
    def credit_x(self) -> str:
        return svg_length(0.5 + min(self.credit or 0, 0) / _WIDEST_CREDIT / 2)

    @property
    def credit_width(self) -> str:
        return svg_length(abs(self.credit or 0) / _WIDEST_CREDIT / 2)


def segments_of(standing: Standing) -> list[Segment]:
    """The three stages, and then the reply as written."""
    scores, reward = standing.assessment.scores, standing.reward
    credits = standing.credit or (None,) * 4
    stages = [
        Segment(
            label=str(STAGE_LABELS[stage]),
            score=scores.stages[at],
            earned=reward.cascade[at],
            credit=credits[at],
            note=standing.assessment.notes.get(stage, ""),
            gate=(*reward.gates, None)[at],
            is_cut=not all(reward.gates[:at]),
            is_weakest=stage in reward.weakest,
        )
        for at, stage in enumerate(STAGES)
    ]
    tone = _("The tone fits the person.") if scores.tone else _("The tone does not fit the person.")
    return [*stages, Segment(_("Response"), scores.content, reward.response, credits[3], tone)]
