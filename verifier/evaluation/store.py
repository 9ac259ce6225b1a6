"""Evaluations in the database. Async code calls these through `sync_to_async`."""

import re
import secrets
from collections.abc import Sequence
from importlib.metadata import version

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from verifier.core.errors import LavError
from verifier.core.runs.run import TITLE_LENGTH
from verifier.evaluation.examples import COLUMNS, Example, digest
from verifier.evaluation.models import Evaluation, EvaluationRow
from verifier.evaluation.plan import Plan
from verifier.evaluation.results import RowResult
from verifier.storage.files.rows import Problem
from verifier.storage.history.owners import SILENCE, has_exited, this_process


class CannotStart(LavError):
    status = 409
    code = "cannot_start"


class AlreadyRunning(CannotStart):
    def __init__(self, evaluation_id: str) -> None:
        super().__init__(_("This evaluation is already running."))
        self.evaluation_id = evaluation_id


@transaction.atomic
def find_or_create(
    name: str,
    examples: Sequence[Example],
    bad_rows: Sequence[Problem],
    plan: Plan,
    *,
    fresh: bool,
    store_content: bool,
) -> Evaluation:
    """The newest evaluation of these rows with this plan, unless a `fresh` one is wanted."""
    fingerprint = digest(examples, bad_rows, plan, version("lav"))
    earlier = Evaluation.objects.filter(fingerprint=fingerprint).order_by("created").last()
    if earlier and not fresh:
        return earlier
    evaluation = Evaluation.objects.create(
        fingerprint=fingerprint,
        salt=secrets.token_hex(8) if fresh else "",
        name=name,
        plan=plan,
        bad_rows=[problem if store_content else _without_values(problem) for problem in bad_rows],
        total=len(examples),
        has_content=store_content,
    )
    rows = [
        EvaluationRow(evaluation=evaluation, index=index, line=example.line)
        for index, example in enumerate(examples)
    ]
    if store_content:
        for row, example in zip(rows, examples, strict=True):
            row.name, row.example = example.name, example
            row.title = example.conversation.task[:TITLE_LENGTH]
    EvaluationRow.objects.bulk_create(rows, batch_size=200)
    evaluation.refresh_from_db()
    return evaluation


def _without_values(problem: Problem) -> Problem:
    message = re.sub("“(.*?)”", lambda q: q[0] if q[1] in COLUMNS else "“…”", problem.message)
    return Problem(problem.line, message)


def plan_of(evaluation: Evaluation) -> Plan:
    return msgspec.convert(evaluation.plan, Plan)


def rows_of(evaluation: Evaluation) -> QuerySet[EvaluationRow]:
    return EvaluationRow.objects.filter(evaluation=evaluation).order_by("index")


def open_examples(evaluation: Evaluation) -> dict[int, Example]:
    """By index, for the rows that are not final."""
    stored = dict(rows_of(evaluation).exclude(state="final").values_list("index", "example"))
    if None in stored.values():
        raise CannotStart(_("Its content is not stored. Give the same file again to resume it."))
    return msgspec.convert(stored, dict[int, Example])


def results_of(evaluation: Evaluation) -> dict[int, RowResult]:
    """By index, for the rows that have one."""
    stored = rows_of(evaluation).exclude(state="waiting").values_list("index", "result")
    return {index: msgspec.convert(result, RowResult) for index, result in stored}


def save_result(evaluation: Evaluation, index: int, result: RowResult) -> None:
    state = "final" if result.is_final else "provisional"
    rows_of(evaluation).filter(index=index).update(result=result, state=state)


def state_of(evaluation: Evaluation) -> str:
    """An evaluation whose process died has stopped, whatever its row says."""
    if evaluation.state not in ("running", "stopping"):
        return evaluation.state
    silent = not evaluation.heartbeat or evaluation.heartbeat < timezone.now() - SILENCE
    return "stopped" if silent or has_exited(evaluation.owner) else "running"


@transaction.atomic
def claim(evaluation: Evaluation) -> None:
    """Takes a lease, so that only one process at a time pays for its rows."""
    mine = Evaluation.objects.select_for_update().filter(id=evaluation.id)
    if any(state_of(current) == "running" for current in mine):
        raise AlreadyRunning(evaluation.id)
    lease = secrets.token_hex(8)
    mine.update(
        state="running", error="", owner=this_process(), lease=lease, heartbeat=timezone.now()
    )
    evaluation.lease = lease


def renew(evaluation: Evaluation) -> bool:
    """False once it was stopped or deleted, from whichever process."""
    return bool(_leased(evaluation).filter(state="running").update(heartbeat=timezone.now()))


def release(evaluation: Evaluation) -> None:
    _leased(evaluation).update(
        state=evaluation.state, error=evaluation.error, headline=evaluation.headline
    )


def stop(evaluation_id: str) -> None:
    Evaluation.objects.filter(id=evaluation_id, state="running").update(state="stopping")


def _leased(evaluation: Evaluation) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(id=evaluation.id, lease=evaluation.lease)
