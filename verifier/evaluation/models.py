import secrets

from django.db import models

from verifier.storage.batches.models import Batch, BatchRow
from verifier.storage.columns import DocumentField


def _new_id() -> str:
    return secrets.token_hex(6)


class Evaluation(Batch):
    """A file's rows and what to compare on them."""

    id = models.CharField(max_length=32, primary_key=True, default=_new_id)
    salt = models.CharField(max_length=32, default="")  # keeps a fresh one from others' answers
    plan = DocumentField()
    headline = DocumentField(default=dict)  # its chief figures, for the list of evaluations

    def __str__(self) -> str:
        return self.id


class EvaluationRow(BatchRow):
    """Its `example` is an Example, and its `result` a RowResult."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="rows")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "index"], name="one_row")]


class PaidAnswer(models.Model):
    """A verdict or a generated candidate. Any evaluation may reuse it while its payer exists."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="paid_answers")
    row = models.IntegerField()  # the index of the row that asked for it
    key = models.CharField(max_length=32, db_index=True)
    value = DocumentField()

    def __str__(self) -> str:
        return self.key
