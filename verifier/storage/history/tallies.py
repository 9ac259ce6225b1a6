"""Running totals: the counters, what keys and sessions spent, and the last error."""

import collections
from collections.abc import Callable, Hashable, Sequence
from datetime import date
from typing import TypeVar

from django.db.models import Count, F, QuerySet, Sum
from django.db.models.expressions import Combinable
from django.db.models.functions import Greatest
from django.utils import timezone

from verifier.core.runs.record import RunRecord
from verifier.storage.config.models import Installation
from verifier.storage.history.models import Counter, DailySpend, StoredRun
from verifier.storage.sessions.models import Session

COUNTERS = ("total", "selected", "skipped", "passthrough", "fallback")
_TOKENS = "tokens"

Pricing = Callable[[RunRecord], float]
Payer = TypeVar("Payer", bound=Hashable)


def tally(finished: Sequence[RunRecord], dollars_for: Pricing) -> None:
    counts = collections.Counter[tuple[date, str]]()
    for run in finished:
        counts[run.created.date(), _TOKENS] += run.usage.total
        if run.is_traffic:
            counts[run.created.date(), "total"] += 1
            counts[run.created.date(), run.outcome] += 1
    for (day, name), count in sorted(counts.items()):
        Counter.objects.get_or_create(day=day, name=name)
        Counter.objects.filter(day=day, name=name).update(value=F("value") + count)

    dollars = {run.id: dollars_for(run) for run in finished}

    def added(runs: Sequence[RunRecord]) -> dict[str, Combinable]:
        return {
            "runs": F("runs") + len(runs),
            "tokens": F("tokens") + sum(run.usage.total for run in runs),
            "dollars": F("dollars") + sum(dollars[run.id] for run in runs),
        }

    for (day, key), runs in _by(lambda run: (run.created.date(), run.client_key), finished).items():
        DailySpend.objects.get_or_create(day=day, client_key=key)
        DailySpend.objects.filter(day=day, client_key=key).update(**added(runs))
    for session, runs in _by(lambda run: run.session, finished).items():
        if session:
            Session.objects.filter(id=session).update(**added(runs))
    if failed := [run for run in finished if run.failure]:
        Installation.objects.update(
            last_error=failed[-1].error,
            last_failure=failed[-1].failure,
            last_error_run=failed[-1].id,
            last_error_at=timezone.now(),
        )


def _by(
    payer: Callable[[RunRecord], Payer], runs: Sequence[RunRecord]
) -> dict[Payer, list[RunRecord]]:
    groups = collections.defaultdict(list)
    for run in runs:
        groups[payer(run)].append(run)
    return groups


def subtract_from_sessions(deleted: QuerySet[StoredRun]) -> None:
    """An interrupted run never finished, so it was not counted."""
    tokens = F("answer_input") + F("answer_output") + F("verifier_input") + F("verifier_output")
    counted = deleted.exclude(session="").exclude(outcome="interrupted").order_by()
    for session, runs, used in counted.values_list("session").annotate(Count("id"), n=Sum(tokens)):
        Session.objects.filter(id=session).update(
            runs=Greatest(F("runs") - runs, 0), tokens=Greatest(F("tokens") - int(used), 0)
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


def spent_today() -> dict[str, DailySpend]:
    """By client key."""
    return {row.client_key: row for row in DailySpend.objects.filter(day=timezone.now().date())}
