"""Echo files in the database. Async code calls these through `sync_to_async`."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from django.db import transaction
from django.dispatch import receiver

from judge.judgment import Judgment
from judge.models import EchoFile, EchoRow
from judge.tally import JudgedRow
from verifier.core.runs.record import RunRecord
from verifier.storage.batches.store import digest, forget_content, results_of, rows_of
from verifier.storage.files.problems import Problem
from verifier.storage.files.reading import Table
from verifier.storage.history.deletion import rows_deleted
from verifier.storage.history.models import StoredRun
from verifier.storage.history.redaction import without_content
from verifier.storage.history.rows import save_runs, summary_of
from verifier.storage.history.writing import chunks


@transaction.atomic
def find_or_create(
    record: RunRecord, cases: Table[Judgment], *, fresh: bool, store_content: bool
) -> EchoFile:
    """The unfinished file that has these rows and this judge, or else a new one for `record`."""
    fingerprint = digest(cases.rows, cases.problems, record.verifier_route, record.verifier_model)
    earlier = EchoFile.objects.filter(fingerprint=fingerprint).order_by("created").last()
    if earlier and earlier.has_content and store_content and not fresh and count_open(earlier.pk):
        return earlier
    save_runs([record if store_content else without_content(record)])
    file = EchoFile.objects.create(
        run_id=record.id,
        fingerprint=fingerprint,
        name=record.title if store_content else "",
        unit=cases.unit,
        bad_rows=msgspec.to_builtins(cases.problems) if store_content else [],
        total=len(cases.rows),
        has_content=store_content,
    )
    rows = [
        EchoRow(
            file=file, index=index, line=case.line or 0, example=case if store_content else None
        )
        for index, case in enumerate(cases.rows)
    ]
    EchoRow.objects.bulk_create(rows, batch_size=200)
    return file


def count_open(file_id: str) -> int:
    return EchoRow.objects.filter(file=file_id).exclude(state="final").count()


def save_totals(file_id: str, totals: dict[str, Any]) -> None:
    """History stores a run at its start and its end, and a crash comes between the two."""
    run = StoredRun.objects.filter(id=file_id, has_content=True)
    for document in run.values_list("document", flat=True):
        run.update(document=document | {"detail": document["detail"] | totals})


def row_runs(file_id: str) -> list[str]:
    """The latest run of each row that has one, in the file's order."""
    if file := EchoFile.objects.filter(pk=file_id).defer("bad_rows").first():
        return [row.run for row in results_of(file, JudgedRow).values()]
    runs = StoredRun.objects.filter(batch=file_id).order_by("created", "id")
    return list(runs.values_list("id", flat=True))


def load_rows(run_ids: Sequence[str]) -> list[RunRecord]:
    """Those that have not been deleted, in this order."""
    stored = {r.id: r for ids in chunks(run_ids) for r in StoredRun.objects.filter(id__in=ids)}
    return [summary_of(stored[run_id]) for run_id in run_ids if run_id in stored]


def left_out(run: RunRecord) -> list[Problem | Judgment]:
    """A file's bad rows, and those that have not been begun."""
    file = EchoFile.objects.filter(pk=run.id).first()
    if file is None:
        return [*msgspec.convert(run.detail.get("problems", []), list[Problem])]
    waiting = rows_of(file).filter(state="waiting").values_list("example", flat=True)
    return [*file.problems, *(msgspec.convert(case, Judgment) for case in waiting if case)]


@receiver(rows_deleted)
def forget_rows(batches: Mapping[str, Sequence[str]], **_: object) -> None:
    for file in EchoFile.objects.filter(pk__in=batches):
        deleted = set(batches[file.pk])
        forget_content(
            file, [i for i, r in results_of(file, JudgedRow).items() if r.run in deleted]
        )
