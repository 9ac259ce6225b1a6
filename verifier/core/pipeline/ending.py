"""Names the winner of a run that has a complete candidate. Order of arrival plays no part."""

from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.pipeline.candidates import Candidates
from verifier.core.pipeline.checking import comparable_scores
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.judging import Judging
from verifier.core.reasons import Reason
from verifier.core.runs.events import JudgingStopped, RunFinished, StandingsChanged
from verifier.core.runs.record import PipelineStop, RunRecord
from verifier.core.runs.run import Run
from verifier.core.tournament.schedule import Standing, Stop


def finish(run: Run, job: Job, candidates: Candidates, judging: Judging) -> None:
    record, stop = run.record, _stop(job, candidates, judging)
    run.emit(StandingsChanged(_standings(candidates, judging)))
    run.emit(JudgingStopped(stop, judging.full_calls))
    if fallback := _fallback(record, candidates, stop):
        run.emit(RunFinished("fallback", min(judging.entered or candidates.complete), *fallback))
        return
    if job.reorder:
        run.emit(StandingsChanged(job.reorder(record)))
    run.emit(RunFinished("selected", record.standings[0].candidate, failure=_failed(record)))


def _stop(job: Job, candidates: Candidates, judging: Judging) -> Stop | PipelineStop:
    passed = candidates.passed
    if not passed:
        return "none_passed"
    if judging.stop in ("alone", "identical") and len(judging.entered) < len(passed):
        is_blind = not comparable_scores(passed) and any(c.report.notes for c in passed.values())
        return "abandoned" if is_blind else "check_scores"
    if len(passed) == 1 < len(candidates.complete):
        return "one_passed"
    return judging.stop or "deadline"


def _standings(candidates: Candidates, judging: Judging) -> list[Standing]:
    """Behind the verifier's come those that checks' scores left out, then those that failed."""
    scores, complete = comparable_scores(candidates.passed), candidates.complete
    others = sorted(
        complete.keys() - judging.entered.keys(),
        key=lambda index: (not complete[index].passed, -scores.get(index, 0), index),
    )
    return [*judging.standings(), *(Standing(index, None) for index in others)]


def _fallback(
    record: RunRecord, candidates: Candidates, stop: Stop | PipelineStop
) -> tuple[Reason, Failure | None] | None:
    """Why no evidence picks a winner, if none does."""
    if stop == "none_passed":
        cause = candidates.complete[min(candidates.complete)].report.failures[0]
        message = gettext_noop("No candidate passed the checks.")
        return Reason.CHECKS_FAILED, cause.within(Reason.CHECKS_FAILED, message)
    # One candidate's score says nothing of whether another is better.
    judged = len({c for v in record.verdicts if v.state == "scored" for c in v.candidates}) > 1
    if judged or stop in ("identical", "one_passed", "check_scores") or len(record.candidates) == 1:
        return None
    if stop == "deadline" or (stop == "alone" and not candidates.met_deadline):
        message = gettext_noop("The deadline passed before any verdict.")
        return Reason.DEADLINE, _failed(record) or Failure(Reason.DEADLINE, message)
    if stop == "alone":
        cause = candidates.clearest_failure().failure
        message = gettext_noop("Only one candidate completed.")
        return Reason.ONE_SURVIVOR, cause.within(Reason.ONE_SURVIVOR, message)
    notes = (note for checked in candidates.passed.values() for note in checked.report.notes)
    return Reason.NO_VERDICT, _failed(record) or next(notes, None)


def _failed(record: RunRecord) -> Failure | None:
    failure = next((verdict.failure for verdict in record.verdicts if verdict.failure), None)
    return failure and failure.within("verdict_failed", gettext_noop("A verdict failed."))
