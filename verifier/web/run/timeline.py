"""Every call of a run on one time axis."""

from dataclasses import dataclass

from verifier.core.runs.record import CandidateRecord, RunRecord, VerdictRecord


@dataclass(frozen=True)
class Span:
    """`left` and `width` are SVG lengths."""

    left: str
    width: str


@dataclass(frozen=True)
class Lane:
    candidate: CandidateRecord | None
    verdict: VerdictRecord | None
    state: str
    waiting: Span | None  # for a candidate's first token
    working: Span | None
    seconds: float | None


def timeline_of(run: RunRecord) -> list[Lane]:
    """Candidates that the caller supplied, and cached verdicts, took no call and have no span."""
    total = max(run.duration or 0, 0.001)

    def span(start: float, end: float) -> Span:
        width = max(100 * (end - start) / total, 0.4)
        return Span(f"{min(100 * start / total, 100 - width):.2f}%", f"{width:.2f}%")

    lanes = []
    for candidate in run.candidates:
        if run.parent or not candidate.model or candidate.ended is None:
            continue
        first = candidate.ended if candidate.first_token is None else candidate.first_token
        spans = span(candidate.started, first), span(first, candidate.ended)
        lanes.append(
            Lane(candidate, None, candidate.state, *spans, candidate.ended - candidate.started)
        )
    for verdict in run.verdicts:
        if verdict.started is None or verdict.ended is None:
            lanes.append(Lane(None, verdict, verdict.state, None, None, None))
        else:
            working, seconds = span(verdict.started, verdict.ended), verdict.ended - verdict.started
            lanes.append(Lane(None, verdict, verdict.state, None, working, seconds))
    return lanes
