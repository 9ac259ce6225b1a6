from django.db import models

from verifier.storage.batches.models import Batch, BatchRow
from verifier.storage.history.models import StoredRun


class EchoFile(Batch):
    """What is needed to resume a file. Its results are in history. 0.1.0 stored none of these."""

    run = models.OneToOneField(StoredRun, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return self.run_id


class EchoRow(BatchRow):
    """Its `example` is a Judgment that is yet to be made, and its `result` a JudgedRow."""

    file = models.ForeignKey(EchoFile, models.CASCADE, related_name="rows")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "index"], name="one_echo_row")]
