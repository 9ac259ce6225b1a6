from django.db import models
from django.utils import timezone

from verifier.storage.columns import DocumentField, LabelField

# The list's order and filters. With them in an index, counting and searching read no rows.
_LISTED = ("created", "id", "search_row", "origin", "outcome", "kind", "reason")


class Content(models.Model):
    """A turn, a system prompt, a tool list or an image, stored once under its hash."""

    digest = models.CharField(max_length=32, primary_key=True)
    value = DocumentField()

    def __str__(self) -> str:
        return self.digest


class Message(models.Model):
    """A turn in its place. Conversations that start alike share the start of their chain."""

    digest = models.CharField(max_length=32, primary_key=True)
    previous = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="next")
    content = models.ForeignKey(Content, models.DO_NOTHING, related_name="messages")

    def __str__(self) -> str:
        return self.digest


class Attachment(models.Model):
    """An image that a turn holds."""

    turn = models.ForeignKey(Content, models.DO_NOTHING, related_name="attachments")
    image = models.ForeignKey(Content, models.DO_NOTHING, related_name="attached_to")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["turn", "image"], name="one_attachment")]

    def __str__(self) -> str:
        return f"Attachment {self.pk}"


class StoredRun(models.Model):
    """The stored form of a `RunRecord`."""

    id = models.CharField(max_length=32, primary_key=True)
    kind = models.CharField(max_length=16)
    origin = models.CharField(max_length=16)
    created = models.DateTimeField()
    owner = LabelField()
    heartbeat = models.DateTimeField(null=True)  # while running, when its owner was last alive
    parent = models.CharField(max_length=32, default="")
    batch = models.CharField(max_length=64, default="")
    session = LabelField(default="")
    client = LabelField(default="")
    client_key = models.CharField(max_length=40, default="", db_default="")
    protocol = models.CharField(max_length=16, default="")
    route = LabelField(default="")
    model = LabelField(default="")
    verifier_route = LabelField(default="")
    verifier_model = LabelField(default="")
    title = LabelField(default="")
    has_content = models.BooleanField(default=True)
    outcome = models.CharField(max_length=16)
    winner = models.SmallIntegerField(null=True)
    user_pick = models.SmallIntegerField(null=True)
    reason = models.CharField(max_length=32, default="")
    stop = models.CharField(max_length=16, default="")
    low_scores = models.BooleanField(default=False, db_default=False)
    error = LabelField(default="")
    duration = models.FloatField(null=True)
    candidate_count = models.SmallIntegerField(default=0)
    verifier_calls = models.IntegerField(default=0)
    full_calls = models.IntegerField(default=0)
    answer_input = models.BigIntegerField(default=0)
    answer_output = models.BigIntegerField(default=0)
    answer_cached = models.BigIntegerField(default=0)
    answer_cache_write = models.BigIntegerField(default=0, db_default=0)
    verifier_input = models.BigIntegerField(default=0)
    verifier_output = models.BigIntegerField(default=0)
    verifier_cached = models.BigIntegerField(default=0)
    verifier_cache_write = models.BigIntegerField(default=0, db_default=0)
    system = models.ForeignKey(Content, models.DO_NOTHING, null=True, related_name="system_of")
    tools = models.ForeignKey(Content, models.DO_NOTHING, null=True, related_name="tools_of")
    last_message = models.ForeignKey(Message, models.DO_NOTHING, null=True, related_name="runs")
    search_row = models.BigIntegerField(null=True)  # its words in the search index
    partly_indexed = models.BooleanField(default=False, db_default=False)
    document = DocumentField(default=dict)  # settings, parameters, standings, failure and more

    class Meta:
        db_table = "verifier_run"
        indexes = [
            models.Index(fields=[*_LISTED, "model"], name="run_list"),
            models.Index(fields=["session", *_LISTED, "model"], name="run_session"),
            models.Index(fields=["model", *_LISTED], name="run_model"),
            models.Index(fields=["batch", "created"], name="run_batch"),
            models.Index(fields=["parent"], name="run_parent"),
            models.Index(
                fields=["user_pick"], name="run_picked", condition=models.Q(user_pick__isnull=False)
            ),
            models.Index(
                fields=["owner"], name="run_running", condition=models.Q(outcome="running")
            ),
            models.Index(fields=["client_key", *_LISTED], name="run_key"),
            models.Index(
                fields=[*_LISTED], name="run_low_scores", condition=models.Q(low_scores=True)
            ),
            models.Index(
                fields=["id"], name="run_partly_indexed", condition=models.Q(partly_indexed=True)
            ),
        ]

    def __str__(self) -> str:
        return self.id


class Step(models.Model):
    """What a candidate and a verdict have in common."""

    index = models.SmallIntegerField()
    state = models.CharField(max_length=16)
    ended = models.FloatField(null=True)
    usage_input = models.BigIntegerField(default=0)
    usage_output = models.BigIntegerField(default=0)
    usage_cached = models.BigIntegerField(default=0)
    usage_cache_write = models.BigIntegerField(default=0, db_default=0)
    document = DocumentField(default=dict)  # text, reasoning, tool calls and failure

    class Meta:
        abstract = True


class Candidate(Step):
    run = models.ForeignKey(StoredRun, models.CASCADE, related_name="candidates")
    model = LabelField(default="")
    length = models.IntegerField(default=0)
    same_as = models.SmallIntegerField(null=True)
    finish = models.CharField(max_length=16, default="")
    first_token = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"Candidate {self.index}"


class Verdict(Step):
    run = models.ForeignKey(StoredRun, models.CASCADE, related_name="verdicts")
    a = models.SmallIntegerField()
    b = models.SmallIntegerField()
    round = models.CharField(max_length=8)
    reward_a = models.FloatField(null=True)
    reward_b = models.FloatField(null=True)
    calls = models.SmallIntegerField(default=0)
    started = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"Verdict {self.index}"


class UnfinishedDeletion(models.Model):
    """Runs or a provider's key were deleted, and the database's files may still hold traces."""

    created = models.DateTimeField(default=timezone.now)
    only_strays_left = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Deletion {self.pk}"


class Counter(models.Model):
    """A count for one UTC day. Deleting runs leaves it as it is."""

    day = models.DateField()
    name = models.CharField(max_length=16)
    value = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "name"], name="one_counter")]

    def __str__(self) -> str:
        return f"{self.name} on {self.day}"


class DailySpend(models.Model):
    """What one client key spent in a UTC day. Deleting runs leaves it as it is."""

    day = models.DateField()
    client_key = models.CharField(max_length=40)  # blank for administrators
    runs = models.BigIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)
    dollars = models.FloatField(default=0)  # at that day's prices

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "client_key"], name="one_spend")]

    def __str__(self) -> str:
        return f"{self.client_key} on {self.day}"
