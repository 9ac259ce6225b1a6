import secrets

import msgspec
from django.db import models
from django.utils import translation

from verifier.core.failure import Failure
from verifier.storage.columns import DocumentField, LabelField


def _new_identity() -> str:
    return secrets.token_hex(8)


class Installation(models.Model):
    """The one row of state that all processes on a database share."""

    identity = models.CharField(max_length=16, default=_new_identity)
    # Raised by each change to settings, routes or overrides, so that others know to reload.
    revision = models.BigIntegerField(default=0)
    last_error = LabelField(default="")
    last_failure = DocumentField(null=True)  # the same, for translation
    last_error_run = models.CharField(max_length=32, default="")
    last_error_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.identity

    @property
    def last_error_text(self) -> str:
        """In the current language, unless a worker of 0.1.0 has stored a newer one."""
        failure = msgspec.convert(self.last_failure, Failure | None)
        with translation.override(None):
            is_current = str(failure) == self.last_error
        return str(failure) if is_current else self.last_error

    @classmethod
    def get(cls) -> "Installation":
        return cls.objects.get_or_create(pk=1)[0]


class SavedSetting(models.Model):
    key = models.CharField(max_length=64, primary_key=True)
    value = DocumentField()

    def __str__(self) -> str:
        return self.key


class SavedRoute(models.Model):
    """The stored form of a `Route`."""

    name = models.CharField(max_length=40, primary_key=True)
    url = models.TextField()
    messages_url = models.TextField(default="")
    key = models.TextField(default="")
    key_variable = models.TextField(default="")
    model = models.TextField(default="")
    protocol = models.CharField(max_length=16, default="")
    serves = DocumentField(default=list, db_default=[])
    model_map = DocumentField(default=dict, db_default={})
    extra_body = DocumentField(default=dict)
    concurrency = models.PositiveIntegerField(default=0)
    is_default = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


#: The fields of a `Route` that are stored.
ROUTE_COLUMNS = [field.name for field in SavedRoute._meta.fields if field.name != "is_default"]
