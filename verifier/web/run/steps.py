"""A run as one step of its session."""

from typing import NamedTuple

from django.db.models import Q

from verifier.core.runs.record import TOURNAMENT, RunRecord
from verifier.storage.history.models import StoredRun


class Neighbours(NamedTuple):
    previous: str | None
    next: str | None


async def neighbours_of(run: RunRecord) -> Neighbours | None:
    if not run.session or (run.kind, run.origin) != (TOURNAMENT, "gateway"):
        return None
    steps = StoredRun.objects.filter(session=run.session, kind=TOURNAMENT, origin="gateway")
    ids = steps.values_list("id", flat=True)
    # The outer bound lets the index start at this run. The id only breaks ties.
    earlier = ids.filter(Q(created__lt=run.created) | Q(id__lt=run.id), created__lte=run.created)
    later = ids.filter(Q(created__gt=run.created) | Q(id__gt=run.id), created__gte=run.created)
    return Neighbours(
        await earlier.order_by("-created", "-id").afirst(),
        await later.order_by("created", "id").afirst(),
    )
