"""Pieces of the runs that rank attempts and score progress."""

from django import template

from verifier.core.attempts.ranking import Shown, shown_in
from verifier.core.runs.record import CandidateRecord, RunRecord
from verifier.web.sessions.curve import Point, curve_of

register = template.Library()


@register.filter
def attempts(run: RunRecord) -> list[tuple[CandidateRecord, Shown | None, float | None]]:
    """Each with its score. What was shown is None where content is not stored."""
    shown = shown_in(run)
    return [
        (candidate, shown[candidate.index] if shown else None, score)
        for candidate, score in zip(run.candidates, run.scores, strict=True)
    ]


@register.filter
def progress_curve(run: RunRecord) -> list[Point]:
    """Empty for a session's steps, which are named by their runs and shown on its page."""
    scores = {int(name): score for name, score in run.progress.items() if len(name) < 10}
    return curve_of(scores, max(scores, default=1))
