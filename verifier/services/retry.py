"""Tries again what failed in a past tournament, under the settings as they are now."""

from django.urls import reverse
from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest
from verifier.core.pipeline.jobs import Job
from verifier.core.runs.record import RunRecord
from verifier.services.jobs import make_job
from verifier.services.rejudge import can_rejudge, recalled_job
from verifier.services.runtime import Runtime


def retry_url(run: RunRecord) -> str:
    return reverse("run-retry", args=[run.id]) if can_rejudge(run) or _can_ask_again(run) else ""


def retry_job(runtime: Runtime, run: RunRecord) -> Job:
    """Answers that were paid for are only judged again."""
    if can_rejudge(run):
        return recalled_job(runtime, run)
    if not _can_ask_again(run):
        raise InvalidRequest({"run": _("Only the client that sent this request can retry it.")})
    return make_job(
        runtime,
        run.conversation,
        origin="playground",
        model=f"{run.model}@{run.route}",
        overrides={"numCandidates": len(run.candidates)},
    )


def _can_ask_again(run: RunRecord) -> bool:
    sampled = any(candidate.model for candidate in run.candidates)
    return run.origin == "playground" and run.outcome != "running" and run.has_content and sampled
