"""The pairwise grid: a row for each candidate in slot A, a column for each in slot B.

A verdict on a larger group shows in the cell of each two of its candidates. Verdicts on single
candidates make one row of their own.
"""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from django.utils.translation import gettext_lazy as _

from verifier.core.runs.record import CandidateRecord, RunRecord, VerdictRecord

STATE_LABELS = {
    "running": _("Running"),
    "pending": _("Pending"),
    "scored": _("Scored"),
    "failed": _("Failed"),
    "cancelled": _("Cancelled"),
    "skipped": _("Skipped"),
}
ROUND_LABELS = {
    "ring": _("Ring"),
    "group": _("Group"),
    "pivot": _("Pivot"),
    "single": _("On its own"),
}

#: The margins at which a cell's colour deepens. Strong verifiers often differ by one step, 0.05.
_HEAT_STEPS = (0.02, 0.15, 0.4)
_MOST_MARKS = 4


@dataclass(frozen=True)
class Cell:
    a: int
    b: int
    #: Of STATE_LABELS, or: "open" while it may yet be asked, "void" if it never could be.
    state: str
    verdicts: list[VerdictRecord]

    @property
    def marks(self) -> list[VerdictRecord]:
        return self.verdicts[-_MOST_MARKS:]

    @property
    def margin(self) -> float:
        """How far the row scored above the column. Only for a cell with a scored verdict."""
        return fmean(v.leads[self.a, self.b] for v in self.verdicts if v.rewards)

    @property
    def reward(self) -> float:
        """Only for a cell with a scored verdict on a single candidate."""
        return self.verdicts[0].rewards[0]

    @property
    def implied(self) -> bool:
        """Whether the two were only ever compared as part of a larger group."""
        return not any(len(v.candidates) <= 2 and v.rewards for v in self.verdicts)

    @property
    def heat(self) -> int:
        lead = self.reward - 0.5 if self.a == self.b else self.margin
        depth = sum(abs(lead) >= step for step in _HEAT_STEPS)
        return 3 + (depth if lead > 0 else -depth)


def favoured_slot(run: RunRecord) -> str:
    """A or B, if that slot won every verdict although some pair was heard in both orders."""
    heard = {pair for verdict in run.verdicts for pair in verdict.leads}
    if not any((b, a) in heard for a, b in heard):
        return ""
    leads = [lead for verdict in run.verdicts for lead in verdict.leads.values()]
    return "A" if min(leads) > 0 else "B" if max(leads) < 0 else ""


def has_agreement(run: RunRecord) -> bool:
    """Whether a standing is above its one verdict, which would puzzle whoever compares them."""
    scores = run.scores
    slots = (slot for verdict in run.verdicts for slot in verdict.slots)
    return run.is_pointwise and any((scores[c] or 0) > reward + 0.005 for _, c, reward in slots)


def verdicts_by_cell(run: RunRecord) -> dict[tuple[int, int], list[VerdictRecord]]:
    asked = defaultdict(list)
    for verdict in run.verdicts:
        for cell in verdict.pairs or [(verdict.candidates[0], verdict.candidates[0])]:
            asked[cell].append(verdict)
    return asked


def grid_of(run: RunRecord) -> list[list[Cell]]:
    asked = verdicts_by_cell(run)
    if run.is_pointwise:
        return [[_cell(run, each, each, asked[each.index, each.index]) for each in run.candidates]]
    return [
        [_cell(run, a, b, asked[a.index, b.index]) for b in run.candidates] for a in run.candidates
    ]


def _cell(
    run: RunRecord, a: CandidateRecord, b: CandidateRecord, verdicts: list[VerdictRecord]
) -> Cell:
    states: set[str] = {verdict.state for verdict in verdicts}
    if states:
        state = next(state for state in STATE_LABELS if state in states)
    elif (a is b and not run.is_pointwise) or {a.state, b.state} & {"failed", "cancelled"}:
        state = "void"
    else:
        state = "open" if run.outcome == "running" and not run.stop else "skipped"
    return Cell(a.index, b.index, state, verdicts)
