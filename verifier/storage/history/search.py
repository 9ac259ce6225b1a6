"""The search index: FTS5 on SQLite, a GIN index on PostgreSQL. A migration makes its table."""

from collections.abc import Sequence

from django.db import connection
from django.db.models.expressions import RawSQL

from verifier.core.runs.record import RunRecord
from verifier.storage.history.words import Term, entry_for
from verifier.storage.history.writing import MAX_PARAMETERS, chunks, placeholders


def add_entries(records: Sequence[RunRecord]) -> dict[str, int]:
    """Returns each run's row in the index. Call under `lock_history`."""
    if not records:
        return {}
    with connection.cursor() as cursor:
        cursor.execute("SELECT rowid FROM verifier_search ORDER BY rowid DESC LIMIT 1")
        (last,) = cursor.fetchone() or (0,)
        rows = {record.id: row for row, record in enumerate(records, last + 1)}
        for chunk in chunks(records, MAX_PARAMETERS // 2):
            groups = placeholders(len(chunk), "(%s, %s)")
            values = [cell for record in chunk for cell in (rows[record.id], entry_for(record))]
            cursor.execute(f"INSERT INTO verifier_search (rowid, words) VALUES {groups}", values)
    return rows


def remove_entries(rows: Sequence[int]) -> None:
    with connection.cursor() as cursor:
        for chunk in chunks(rows):
            cursor.execute(
                f"DELETE FROM verifier_search WHERE rowid IN ({placeholders(len(chunk))})", chunk
            )


def rows_matching(terms: Sequence[Term]) -> RawSQL:
    if connection.vendor == "postgresql":
        query = " & ".join(f"'{term.word}'{':*' * term.is_prefix}" for term in terms)
        return RawSQL("SELECT rowid FROM verifier_search WHERE words @@ %s::tsquery", [query])
    query = " ".join(f'"{term.word}"{"*" * term.is_prefix}' for term in terms)
    return RawSQL("SELECT rowid FROM verifier_search WHERE verifier_search MATCH %s", [query])


def drop_removed_words() -> None:
    """FTS5 only marks an entry as removed, until its index is rewritten."""
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO verifier_search (verifier_search) VALUES ('optimize')")
