"""Evaluations in the database. Async code calls these through `sync_to_async`."""

import secrets
from importlib.metadata import version

import msgspec
from django.db import transaction

from verifier.core.runs.run import TITLE_LENGTH
from verifier.evaluation.examples import Example
from verifier.evaluation.models import Evaluation, EvaluationRow
from verifier.evaluation.plan import Plan
from verifier.storage.batches.store import digest
from verifier.storage.files.reading import Table


@transaction.atomic
def find_or_create(
    name: str, table: Table[Example], plan: Plan, *, fresh: bool, store_content: bool
) -> Evaluation:
    """The newest evaluation of these rows with this plan, unless a `fresh` one is wanted."""
    fingerprint = digest(table.rows, table.problems, plan, version("lav"))
    earlier = Evaluation.objects.filter(fingerprint=fingerprint).order_by("created").last()
    if earlier and not fresh:
        return earlier
    evaluation = Evaluation.objects.create(
        fingerprint=fingerprint,
        salt=secrets.token_hex(8) if fresh else "",
        name=name,
        plan=plan,
        unit=table.unit,
        bad_rows=[problem if store_content else problem.redacted() for problem in table.problems],
        total=len(table.rows),
        has_content=store_content,
    )
    rows = [
        EvaluationRow(evaluation=evaluation, index=index, line=example.line)
        for index, example in enumerate(table.rows)
    ]
    if store_content:
        for row, example in zip(rows, table.rows, strict=True):
            row.name, row.example = example.name, example
            row.title = example.conversation.task[:TITLE_LENGTH]
    EvaluationRow.objects.bulk_create(rows, batch_size=200)
    evaluation.refresh_from_db()
    return evaluation


def plan_of(evaluation: Evaluation) -> Plan:
    return msgspec.convert(evaluation.plan, Plan)
