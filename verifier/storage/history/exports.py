"""Runs as files, made a few at a time so that an export of any size streams."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from channels.db import database_sync_to_async
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from verifier.core.errors import InvalidRequest
from verifier.core.runs.cost import cost_of
from verifier.core.runs.record import RunRecord
from verifier.core.settings.prices import PriceTable
from verifier.storage.files.jsonl import JSONL_TYPE, json_lines
from verifier.storage.files.spreadsheet import BOM, CSV_TYPE, csv_line
from verifier.storage.history.datasets import eval_rows, preference_pairs
from verifier.storage.history.described import describe
from verifier.storage.history.labels import explain
from verifier.storage.history.models import StoredRun
from verifier.storage.history.rows import load_runs, stored_size
from verifier.storage.history.words import answer_text
from verifier.storage.history.writing import chunks

#: Runs are loaded this many at a time, or singly where together they are larger than this.
RUNS_AT_ONCE = 25
CHARACTERS_AT_ONCE = 8_000_000
PIECE_BYTES = 2**20
_FIELDS = (
    *("kind", "origin", "batch", "session", "client", "route", "model", "verifier_model"),
    *("outcome", "reason", "error", "winner", "user_pick", "duration", "verifier_calls"),
)
_COLUMNS = (
    *("id", "created", *_FIELDS, "candidates", "input_tokens", "output_tokens", "cost"),
    *("explanation", "prompt", "answer", "client_key"),
)


@dataclass(frozen=True)
class Format:
    file_name: str
    content_type: str
    write: Callable[[RunRecord, PriceTable], Iterable[bytes]]
    header: bytes = b""
    takes: Q | None = None  # makes it a data set, in which only these runs belong
    why_empty: object = gettext_lazy("There is nothing to export: no run matches.")


def _lines(rows: Iterable[object]) -> Iterator[bytes]:
    return (json_lines([row]) for row in rows)


def _csv_row(record: RunRecord, prices: PriceTable) -> Iterator[bytes]:
    answer = ""
    if record.returned is not None and record.candidates:
        answer = answer_text(record.candidates[record.returned])
    cells = [
        record.id,
        record.created.isoformat(timespec="seconds"),
        *(getattr(record, name) for name in _FIELDS),
        len(record.candidates),
        record.usage.input,
        record.usage.output,
        cost_of(record, prices),
        explain(record),
        record.conversation.task or record.title,
        answer,
        record.client_key,
    ]
    yield csv_line(cells).encode()


FORMATS = {
    "jsonl": Format(
        "lav-runs.jsonl", JSONL_TYPE, lambda record, prices: _lines([describe(record, prices)])
    ),
    "csv": Format("lav-runs.csv", CSV_TYPE, _csv_row, (BOM + csv_line(_COLUMNS)).encode()),
    "eval": Format(
        "lav-eval.jsonl",
        JSONL_TYPE,
        lambda record, _: _lines(eval_rows(record)),
        takes=Q(has_content=True, user_pick__isnull=False),
        why_empty=gettext_lazy(
            "There is nothing to export: you have picked an answer in none of these runs."
        ),
    ),
    "pairs": Format(
        "lav-pairs.jsonl",
        JSONL_TYPE,
        lambda record, _: _lines(preference_pairs(record)),
        takes=Q(has_content=True)
        & (Q(user_pick__isnull=False) | Q(outcome="selected") & ~Q(review__answer="tie")),
        why_empty=gettext_lazy(
            "There is nothing to export: none of these runs has a chosen and a rejected answer."
        ),
    ),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise InvalidRequest({"format": _("Must be one of: %s.") % ", ".join(FORMATS)})
    return FORMATS[name]


async def export(
    runs: QuerySet[StoredRun], form: Format, prices: PriceTable
) -> AsyncIterator[bytes]:
    """The rows of the runs that match as it starts, less any that are deleted meanwhile.

    No piece is empty. The format's header is not among them.
    """
    listed = await database_sync_to_async(_ids)(runs, form)
    rows = (row for record in _records(listed) for row in form.write(record, prices))
    while piece := await database_sync_to_async(_next_piece)(rows):
        yield piece


def _ids(runs: QuerySet[StoredRun], form: Format) -> list[str]:
    if form.takes is None:
        return list(runs.values_list("id", flat=True))
    # A run and its re-judgments share their candidates, so together they would repeat or
    # contradict each other. The newest with the user's pick stands for them, or else the newest.
    parents = dict(StoredRun.objects.filter(parent__gt="").values_list("id", "parent"))
    taken = list(runs.filter(form.takes).values_list("id", "user_pick"))
    standing_for: dict[str, str] = {}
    for run_id, _pick in sorted(taken, key=lambda row: row[1] is None):
        original = run_id
        while original in parents:
            original = parents[original]
        standing_for.setdefault(original, run_id)
    kept = set(standing_for.values())
    return [run_id for run_id, _pick in taken if run_id in kept]


def _records(ids: Sequence[str]) -> Iterator[RunRecord]:
    for chunk in chunks(ids, RUNS_AT_ONCE):
        is_large = stored_size(chunk) > CHARACTERS_AT_ONCE
        for part in chunks(chunk, 1 if is_large else RUNS_AT_ONCE):
            yield from load_runs(part)


def _next_piece(rows: Iterator[bytes]) -> bytes:
    piece, size = [], 0
    for row in rows:
        piece.append(row)
        size += len(row)
        if size >= PIECE_BYTES:
            break
    return b"".join(piece)
