"""Each client key with what it has spent."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Sum
from django.utils import timezone

from verifier.storage.history.models import DailySpend
from verifier.storage.keys.models import ClientKey


class Spend(NamedTuple):
    runs: int = 0
    tokens: int = 0
    dollars: float = 0


class KeyUse(NamedTuple):
    key: ClientKey
    today: Spend
    month: Spend  # the last 30 days

    @property
    def is_spent(self) -> bool:
        key, today = self.key, self.today
        return 0 < key.daily_tokens <= today.tokens or 0 < key.daily_dollars <= today.dollars


def uses_of(keys: Iterable[ClientKey]) -> list[KeyUse]:
    """Revoked keys come last."""
    today, month = _spent(days=1), _spent(days=30)
    return [
        KeyUse(key, today.get(key.name, Spend()), month.get(key.name, Spend()))
        for key in sorted(keys, key=lambda key: key.revoked is not None)
    ]


def _spent(days: int) -> dict[str, Spend]:
    rows = DailySpend.objects.filter(day__gt=timezone.now().date() - timedelta(days=days))
    sums = rows.values_list("client_key").annotate(*map(Sum, Spend._fields))
    return {key: Spend(int(runs), int(tokens), dollars) for key, runs, tokens, dollars in sums}
