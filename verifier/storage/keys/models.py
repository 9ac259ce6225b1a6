import hashlib

from django.db import models
from django.utils import timezone

#: How every key begins, so that it is told from a provider's without a lookup.
KEY_PREFIX = "lav-key-"


def digest_of(key: bytes) -> str:
    """A key is long and random, so a quick hash is as safe as a slow one."""
    return hashlib.sha256(key).hexdigest()


class ClientKey(models.Model):
    """Lets an application ask for answers, and nothing else. Only the key's hash is stored."""

    name = models.CharField(max_length=40, primary_key=True)
    digest = models.CharField(max_length=64)
    created = models.DateTimeField(default=timezone.now)
    revoked = models.DateTimeField(null=True)
    daily_tokens = models.BigIntegerField(default=0)  # 0 sets no budget
    daily_dollars = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.name

    @property
    def has_budget(self) -> bool:
        return bool(self.daily_tokens or self.daily_dollars)
