"""A session's steps: the requests that its agent made through the gateway."""

from collections.abc import Collection
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery

from verifier.core.attempts import progress
from verifier.core.reasons import Reason
from verifier.core.runs.record import TOURNAMENT
from verifier.storage.history.models import StoredRun
from verifier.storage.sessions.models import Session

RECENT_SCORES = 5

_IS_STEP = Q(kind=TOURNAMENT, origin="gateway") & ~Q(reason=Reason.HOUSEKEEPING)


def steps_of(session: str) -> QuerySet[StoredRun]:
    return StoredRun.objects.filter(_IS_STEP, session=session).order_by("created", "id")


def tasks_of(sessions: Collection[str]) -> dict[str, str]:
    """What each was first asked to do. It is read from the runs, so it is deleted with them."""
    runs = StoredRun.objects.filter(_IS_STEP, session=OuterRef("id"), search_row__isnull=False)
    first = runs.order_by("created", "id").values("title")[:1]
    titled = Session.objects.filter(id__in=sessions).annotate(task=Subquery(first))
    return {session: task for session, task in titled.values_list("id", "task") if task}


def scorings_of(session: str) -> QuerySet[StoredRun]:
    """The runs that scored the session's progress, oldest first."""
    return StoredRun.objects.filter(session=session, kind=progress.KIND).order_by("created", "id")


def progress_of(session: str) -> dict[str, float]:
    """The newest score of each step that has one, by the id of its run."""
    scored = scorings_of(session).filter(outcome="selected").values_list("document", flat=True)
    return {step: score for document in scored for step, score in document["progress"].items()}


def latest_progress(session: str) -> dict[str, Any] | None:
    """The score of the newest step that has one, and the few scores before it."""
    scores = progress_of(session)
    steps = steps_of(session).values_list("id", flat=True) if scores else ()
    scored = [(number, scores[step]) for number, step in enumerate(steps, 1) if step in scores]
    if not scored:
        return None
    *earlier, last = ({"step": n, "score": round(score, 2)} for n, score in scored[-RECENT_SCORES:])
    return last | {"earlier": earlier}
