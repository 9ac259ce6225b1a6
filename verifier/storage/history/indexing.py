"""Finishes the search entries of long runs. Indexing one takes far longer than storing it."""

from collections.abc import Mapping

from django.db import transaction

from verifier.core.runs.record import RunRecord
from verifier.storage.history.models import StoredRun
from verifier.storage.history.rows import load_run
from verifier.storage.history.search import replace_entry
from verifier.storage.history.words import whole_entry
from verifier.storage.history.writing import lock_history


def index_a_long_run(at_hand: Mapping[str, RunRecord]) -> bool:
    """The newest that is waiting. False if none is. One that is `at_hand` is not loaded again."""
    waiting = StoredRun.objects.filter(partly_indexed=True)
    run_id = waiting.order_by("-id").values_list("id", flat=True).first()
    record = (at_hand.get(run_id) or load_run(run_id)) if run_id else None
    if record is None:
        return run_id is not None
    entry = whole_entry(record)
    with transaction.atomic():
        lock_history()
        # Meanwhile it may have been deleted, or indexed by another process.
        run = waiting.filter(id=record.id)
        if search_row := run.values_list("search_row", flat=True).first():
            replace_entry(search_row, entry)
        run.update(partly_indexed=False)
    return True
