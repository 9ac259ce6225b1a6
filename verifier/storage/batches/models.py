"""What is stored of any file whose rows are worked through: an evaluation, or an echo file."""

from typing import TYPE_CHECKING, Any

import msgspec
from django.db import models

from verifier.core.failure import Failure
from verifier.storage.columns import DocumentField, LabelField
from verifier.storage.files.problems import Problem


class Batch(models.Model):
    """Its primary key is the `batch` of its rows' runs."""

    if TYPE_CHECKING:
        rows: models.Manager[Any]  # of the subclass's BatchRow

    # Of the rows and the options, so that starting the same work again resumes it.
    fingerprint = models.CharField(max_length=32, db_index=True)
    name = LabelField()
    created = models.DateTimeField(auto_now_add=True)
    unit = models.CharField(max_length=4, default="line", db_default="line")  # of a row's number
    bad_rows = DocumentField(default=list)
    total = models.IntegerField()
    has_content = models.BooleanField()
    # running, stopping, stopped, failed or done
    state = models.CharField(max_length=16, default="stopped")
    error = LabelField(default="")
    failure = DocumentField(null=True)  # the same, for translation; 0.1.0 stored none
    owner = LabelField(default="")  # the process that runs it
    lease = models.CharField(max_length=32, default="")  # new each time that it starts
    heartbeat = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def problems(self) -> list[Problem]:
        return msgspec.convert(self.bad_rows, list[Problem])

    @property
    def cause(self) -> Failure | str:
        """Why it failed, or blank."""
        return msgspec.convert(self.failure, Failure) if self.error and self.failure else self.error


class BatchRow(models.Model):
    index = models.IntegerField()
    line = models.IntegerField()
    name = LabelField(default="")
    title = LabelField(default="")
    state = models.CharField(max_length=16, default="waiting")  # waiting, provisional, final
    result = DocumentField(null=True)  # holds no text of the row
    example = DocumentField(null=True)  # null with storeContent off

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"Line {self.line}"
