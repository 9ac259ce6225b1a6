import secrets

from django.db import models

from verifier.storage.columns import DocumentField, LabelField


def _new_id() -> str:
    return secrets.token_hex(6)


class Evaluation(models.Model):
    """A file's rows and what to compare on them. Its id is the `batch` of its runs."""

    id = models.CharField(max_length=32, primary_key=True, default=_new_id)
    # Of the rows and the plan, so that starting the same evaluation again resumes it.
    fingerprint = models.CharField(max_length=32, db_index=True)
    salt = models.CharField(max_length=32, default="")  # keeps a fresh one from others' answers
    name = LabelField()
    created = models.DateTimeField(auto_now_add=True)
    plan = DocumentField()
    bad_rows = DocumentField(default=list)
    total = models.IntegerField()
    has_content = models.BooleanField()
    # running, stopping, stopped, failed or done
    state = models.CharField(max_length=16, default="stopped")
    error = LabelField(default="")
    owner = LabelField(default="")  # the process that runs it
    lease = models.CharField(max_length=32, default="")  # new each time that it starts
    heartbeat = models.DateTimeField(null=True)
    headline = DocumentField(default=dict)  # its chief figures, for the list of evaluations

    def __str__(self) -> str:
        return self.id


class EvaluationRow(models.Model):
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="rows")
    index = models.IntegerField()
    line = models.IntegerField()
    name = LabelField(default="")
    title = LabelField(default="")
    state = models.CharField(max_length=16, default="waiting")  # waiting, provisional, final
    result = DocumentField(null=True)  # a RowResult, which holds no text of the row
    example = DocumentField(null=True)  # null with storeContent off

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "index"], name="one_row")]

    def __str__(self) -> str:
        return f"Line {self.line}"


class PaidAnswer(models.Model):
    """A verdict or a generated candidate. Any evaluation may reuse it while its payer exists."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="paid_answers")
    row = models.IntegerField()  # the index of the row that asked for it
    key = models.CharField(max_length=32, db_index=True)
    value = DocumentField()

    def __str__(self) -> str:
        return self.key
