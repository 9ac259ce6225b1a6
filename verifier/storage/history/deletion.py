"""Deletes runs, and the content that only they held."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from verifier.storage.config.models import Installation
from verifier.storage.history.conversations import release_conversations
from verifier.storage.history.erasing import erase_traces
from verifier.storage.history.models import StoredRun, UnfinishedDeletion
from verifier.storage.history.rows import holdings_of
from verifier.storage.history.search import remove_entries
from verifier.storage.history.tallies import subtract_from_sessions
from verifier.storage.history.writing import chunks, lock_history
from verifier.storage.measures.totals import subtract_measures

#: Runs to a transaction, so that the recorder never waits long for its turn.
BATCH = 500
#: A deletion rewrites SQLite's search index, so expired runs are collected for this long.
RETENTION_SLACK = timedelta(minutes=30)

#: For whatever else keeps copies of runs' content. Sent inside the transaction that deletes them,
#: with `batches`: the ids of the deleted runs, by the batch that they were rows of.
rows_deleted = Signal()
#: Sent with `before`, the start of the retention period, whether or not any run is older.
retention_applied = Signal()


def delete_runs(runs: QuerySet[StoredRun]) -> int:
    """Returns how many were deleted. A run in flight stays, since its end would store it again."""
    ids = list(runs.exclude(outcome="running").order_by().values_list("id", flat=True))
    deleted = sum(map(_delete_batch, chunks(ids, BATCH)))
    with suppress(OperationalError):  # `apply_retention` tries again, and its failure is reported
        erase_traces()
    return deleted


def delete_chosen(ids: Sequence[str]) -> int:
    """The run of a whole file takes its rows with it, as it must not under a mere filter."""
    chosen = StoredRun.objects.filter(id__in=ids).exclude(outcome="running").values("id")
    return delete_runs(StoredRun.objects.filter(Q(id__in=chosen) | Q(batch__in=chosen)))


def apply_retention(days: int) -> None:
    """Deletes runs older than `days`, unless that is 0. Also ends a deletion that was cut short."""
    limit = timezone.now() - timedelta(days=days)
    if days:
        retention_applied.send(StoredRun, before=limit)
    if days and StoredRun.objects.filter(created__lt=limit - RETENTION_SLACK).exists():
        delete_runs(StoredRun.objects.filter(created__lt=limit))
    else:
        erase_traces()


@transaction.atomic
def _delete_batch(ids: Sequence[str]) -> int:
    lock_history()
    holdings = holdings_of(ids)
    subtract_measures(ids)
    runs = StoredRun.objects.filter(id__in=ids)
    subtract_from_sessions(runs)
    batches: dict[str, list[str]] = {}
    for batch, run_id in runs.exclude(batch="").values_list("batch", "id"):
        batches.setdefault(batch, []).append(run_id)
    _, counts = runs.only("id").delete()
    if batches:
        rows_deleted.send(StoredRun, batches=batches)
    remove_entries(holdings.search_rows)
    release_conversations(holdings.conversations)
    # A provider's error may quote the prompt.
    Installation.objects.filter(last_error_run__in=ids).update(
        last_error="", last_failure=None, last_error_run="", last_error_at=None
    )
    UnfinishedDeletion.objects.create()
    return counts.get(StoredRun._meta.label, 0)
