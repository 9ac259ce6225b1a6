"""The search index: FTS5 on SQLite, a GIN index on PostgreSQL. A migration makes its table."""

from collections.abc import Mapping, Sequence

from django.db import connection
from django.db.models.expressions import RawSQL

from verifier.storage.history.words import Term
from verifier.storage.history.writing import MAX_PARAMETERS, chunks, placeholders


def add_entries(entries: Mapping[str, str]) -> dict[str, int]:
    """Takes words by run, and returns each run's row in the index. Call under `lock_history`."""
    if not entries:
        return {}
    with connection.cursor() as cursor:
        cursor.execute("SELECT rowid FROM verifier_search ORDER BY rowid DESC LIMIT 1")
        (last,) = cursor.fetchone() or (0,)
        rows = {run_id: row for row, run_id in enumerate(entries, last + 1)}
        for chunk in chunks(list(entries), MAX_PARAMETERS // 2):
            groups = placeholders(len(chunk), "(%s, %s)")
            values = [cell for run_id in chunk for cell in (rows[run_id], entries[run_id])]
            cursor.execute(f"INSERT INTO verifier_search (rowid, words) VALUES {groups}", values)
    return rows


def replace_entry(row: int, words: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("UPDATE verifier_search SET words = %s WHERE rowid = %s", [words, row])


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
