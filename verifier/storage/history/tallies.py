"""Running totals: the counters, each session's activity, and the last error."""

import collections
from collections.abc import Sequence
from datetime import date

from django.db.models import F, Sum
from django.utils import timezone

from verifier.core.runs.record import RunRecord
from verifier.storage.config.models import Installation
from verifier.storage.history.models import Counter
from verifier.storage.sessions.models import Session

COUNTERS = ("total", "selected", "passthrough", "fallback")
_TOKENS = "tokens"


def tally(finished: Sequence[RunRecord]) -> None:
    counts = collections.Counter[tuple[date, str]]()
    by_session: dict[str, list[RunRecord]] = collections.defaultdict(list)
    for run in finished:
        counts[run.created.date(), _TOKENS] += run.usage.total
        if run.is_traffic:
            counts[run.created.date(), "total"] += 1
            counts[run.created.date(), run.outcome] += 1
        if run.session:
            by_session[run.session].append(run)

    for (day, name), count in sorted(counts.items()):
        Counter.objects.get_or_create(day=day, name=name)
        Counter.objects.filter(day=day, name=name).update(value=F("value") + count)
    for session, runs in sorted(by_session.items()):
        Session.objects.filter(id=session).update(
            runs=F("runs") + len(runs), tokens=F("tokens") + sum(run.usage.total for run in runs)
        )
    if failed := [run for run in finished if run.failure]:
        Installation.objects.update(
            last_error=failed[-1].error,
            last_failure=failed[-1].failure,
            last_error_run=failed[-1].id,
            last_error_at=timezone.now(),
        )


def note_sessions(runs: Sequence[RunRecord]) -> None:
    """Records that these runs' sessions were seen. Call before `tally`."""
    latest = {run.session: run for run in runs if run.session}
    Session.objects.bulk_create(
        [
            Session(id=session, parent=run.session_parent, client=run.client, last_seen=run.created)
            for session, run in sorted(latest.items())
        ],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["parent", "client", "last_seen"],
    )


def counters() -> dict[str, int]:
    totals = dict(Counter.objects.values_list("name").annotate(Sum("value")))
    return {name: int(totals.get(name, 0)) for name in COUNTERS}


def tokens_today() -> int:
    today = Counter.objects.filter(day=timezone.now().date(), name=_TOKENS).first()
    return today.value if today else 0
