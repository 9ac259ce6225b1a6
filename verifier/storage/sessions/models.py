from django.db import models

from verifier.storage.columns import DocumentField, LabelField


class Session(models.Model):
    """A client's conversation, as seen by the gateway."""

    id = LabelField(primary_key=True)
    parent = LabelField(default="")
    client = LabelField(default="")
    last_seen = models.DateTimeField(db_index=True)
    runs = models.BigIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)
    # For the session's budget, so deleting runs does not lower it.
    dollars = models.FloatField(default=0, db_default=0, db_index=True)

    def __str__(self) -> str:
        return str(self.id)


class SessionOverride(models.Model):
    """Settings for one session, which need not have been seen yet."""

    session = LabelField(primary_key=True)
    values = DocumentField()

    def __str__(self) -> str:
        return str(self.session)


class RelayedToolCall(models.Model):
    """A call to one of LAV's MCP tools that the gateway gave to a session."""

    session = LabelField()
    call_id = LabelField(default="")
    name = LabelField()
    arguments = LabelField(default="")
    created = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"{self.name} in {self.session}"
