"""Evaluations hold copies of their runs' content, so the two are deleted together."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.dispatch import receiver

from verifier.evaluation.models import Evaluation, PaidAnswer
from verifier.evaluation.results import RowResult
from verifier.storage.batches.store import forget_content, results_of, state_of
from verifier.storage.history.deletion import delete_runs, retention_applied, rows_deleted
from verifier.storage.history.models import StoredRun, UnfinishedDeletion


def delete_evaluation(evaluation_id: str) -> None:
    _delete(evaluation_id)
    delete_runs(StoredRun.objects.filter(batch=evaluation_id))


@receiver(rows_deleted)
def forget_rows(batches: Mapping[str, Sequence[str]], **_: object) -> None:
    """A row keeps its figures when its run is deleted. With the last run, the evaluation goes."""
    for evaluation in Evaluation.objects.filter(id__in=batches):
        if not StoredRun.objects.filter(batch=evaluation.id).exists():
            _delete(evaluation.id)
            continue
        deleted = set(batches[evaluation.id])
        indexes = [
            index
            for index, result in results_of(evaluation, RowResult).items()
            if any(trial.run in deleted for trial in result.trials)
        ]
        forget_content(evaluation, indexes)
        PaidAnswer.objects.filter(evaluation=evaluation, row__in=indexes).delete()


@receiver(retention_applied)
def delete_expired(before: datetime, **_: object) -> None:
    for evaluation in Evaluation.objects.filter(created__lt=before):
        if state_of(evaluation) != "running":
            _delete(evaluation.id)


def _delete(evaluation_id: str) -> None:
    Evaluation.objects.filter(id=evaluation_id).delete()
    UnfinishedDeletion.objects.create()  # so that history erases its traces from the database's log
