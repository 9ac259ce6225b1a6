"""Clears SQLite's files of what deleted rows leave behind.

`secure_delete` zeroes a row where it lies. That leaves its words in the search index, older
versions of its page in the log, and now and then a copy in a page that the row once moved out of.
"""

import shutil
from datetime import timedelta
from pathlib import Path

from django.db import connection
from django.utils import timezone

from verifier.storage.history.models import UnfinishedDeletion
from verifier.storage.history.search import drop_removed_words

#: Only rebuilding the file removes the stray copies. Up to this size, that takes about a second.
REBUILT_AT_ONCE = 100 * 1024 * 1024
#: A larger file is rebuilt this long after a deletion, for all deletions since.
REBUILD_DELAY = timedelta(days=1)


def erase_traces() -> None:
    """Whatever cannot be done now is done by a later call."""
    pending = list(UnfinishedDeletion.objects.order_by("id"))
    if not pending:
        return
    deletions = UnfinishedDeletion.objects.filter(id__lte=pending[-1].pk)
    if connection.vendor != "sqlite":
        deletions.delete()
        return
    is_new = not all(deletion.only_strays_left for deletion in pending)
    if is_new:
        drop_removed_words()
    if _may_rebuild(overdue=timezone.now() - pending[0].created > REBUILD_DELAY):
        _ask("VACUUM")
        if _emptied_log():
            deletions.delete()
    elif is_new and _emptied_log():
        deletions.update(only_strays_left=True)


def _may_rebuild(*, overdue: bool) -> bool:
    size = (_ask("PRAGMA page_count") - _ask("PRAGMA freelist_count")) * _ask("PRAGMA page_size")
    free = shutil.disk_usage(Path(connection.settings_dict["NAME"]).parent).free
    # The data is copied twice on its way: to a temporary file, and to the log.
    return (overdue or size <= REBUILT_AT_ONCE) and free > 3 * size


def _emptied_log() -> bool:
    """False where a long read kept it from happening."""
    return not _ask("PRAGMA wal_checkpoint(TRUNCATE)")


def _ask(statement: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return int((cursor.fetchone() or [0])[0])
