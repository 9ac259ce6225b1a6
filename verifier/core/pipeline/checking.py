"""Checks a job's candidates, and tells which of them are left for the verifier."""

import asyncio
from collections.abc import Mapping
from statistics import fmean

from msgspec import Struct

from verifier.core.checks.own import run_check
from verifier.core.checks.requirements import check_requirements
from verifier.core.pipeline.jobs import Job
from verifier.core.runs.record import CheckReport
from verifier.core.wire.reply import Reply

#: The share of the deadline that a user's check may take.
CHECK_SHARE = 0.25


class Checked(Struct, frozen=True):
    reply: Reply
    report: CheckReport
    scores: dict[int, float] = {}  # by the place of the user's check that gave it

    @property
    def passed(self) -> bool:
        return not self.report.failures


async def check(job: Job, index: int, reply: Reply) -> Checked:
    if given := job.sources[index].report:
        return Checked(reply, given)
    if not job.checked:
        return Checked(reply, CheckReport())
    report = await check_requirements(reply, job.requirements)
    if report.failures or not job.checks:
        return Checked(reply, report)
    seconds = CHECK_SHARE * job.settings.deadline_seconds
    conversation = job.record.conversation
    own = await asyncio.gather(*(run_check(c, conversation, reply, seconds) for c in job.checks))
    scores = {place: each.score for place, each in enumerate(own) if each.score is not None}
    report = CheckReport(
        tuple(failure for each in own for failure in each.failures),
        tuple(note for each in (report, *own) for note in each.notes),
        fmean(scores.values()) if scores else None,
    )
    return Checked(reply, report, scores)


def comparable_scores(passed: Mapping[int, Checked]) -> dict[int, float]:
    """Each candidate's mean over the checks that scored them all. Empty if no check did."""
    scored = [set(checked.scores) for checked in passed.values()]
    common = set.intersection(*scored) if scored else set()
    if not common:
        return {}
    return {i: fmean(checked.scores[place] for place in common) for i, checked in passed.items()}
