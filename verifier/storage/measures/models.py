from django.db import models

from verifier.storage.columns import DocumentField, LabelField
from verifier.storage.history.models import StoredRun


class Measure(models.Model):
    """The figures of one run, worked out as it is stored."""

    run = models.OneToOneField(StoredRun, models.CASCADE, primary_key=True, related_name="measure")
    day = models.DateField()
    session = LabelField()
    model = LabelField()
    verifier = LabelField()
    lead = models.FloatField(null=True)  # over the runner-up, where there is content to review
    lottery = models.IntegerField()  # its place in the random sample's order
    figures = DocumentField()

    class Meta:
        indexes = [
            models.Index(fields=fields, name=name, condition=models.Q(lead__isnull=False))
            for name, fields in {
                "closest_calls": ["lead", "lottery", "day", "model"],
                "random_order": ["lottery", "day", "model", "lead"],
                "session_reviews": ["session"],
            }.items()
        ]

    def __str__(self) -> str:
        return f"Figures of {self.pk}"


class DailyTotal(models.Model):
    """The sum of a UTC day's `Measure`s, so that a page's time does not grow with the runs."""

    key = models.CharField(max_length=32, primary_key=True)  # a hash of the next four
    day = models.DateField()
    # Blank for the sum over all runs, and a client key's session prefix for the sum over its runs.
    session = LabelField()
    model = LabelField()
    verifier = LabelField()
    figures = DocumentField()

    class Meta:
        indexes = [models.Index(fields=["session", "day"], name="totals_in_scope")]

    def __str__(self) -> str:
        return f"{self.model} on {self.day}"


class Review(models.Model):
    """A person's answer in the blind queue. A later pick on the run's page leaves it as it is."""

    run = models.OneToOneField(StoredRun, models.CASCADE, primary_key=True, related_name="review")
    answer = models.CharField(max_length=8)  # "pick", "tie" or "skip"
    pick = models.SmallIntegerField(null=True)
    is_close_call = models.BooleanField()
    # The run whose random draw took this one in: itself, or a later one that passed over it.
    drawn_with = models.CharField(max_length=32, default="")

    def __str__(self) -> str:
        return f"Review of {self.pk}"
