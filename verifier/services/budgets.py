"""What has been spent against each budget, held in memory so that a request reads no database."""

import threading
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone

from verifier.core.errors import LavError
from verifier.core.health import Problems
from verifier.core.runs.cost import known_cost, unpriced_models
from verifier.core.runs.events import Event, RunFinished
from verifier.core.runs.record import RunRecord
from verifier.storage.config.store import ConfigStore
from verifier.storage.history.tallies import spent_today, tokens_today
from verifier.storage.sessions.models import Session

_UNPRICED = "prices for the dollar budgets"
_LONGEST_NAME = 200


class KeyBudgetSpent(LavError):
    status = 429
    code = "key_budget_spent"

    def __init__(self, key: str, budget: str) -> None:
        super().__init__(
            "The client key “%(key)s” has spent its daily budget of %(budget)s. "
            "It starts again at 00:00 UTC.",
            {"key": key, "budget": budget},
        )
        now = timezone.now()
        midnight = datetime.combine(now.date() + timedelta(days=1), time.min, UTC)
        self.retry_after = (midnight - now).total_seconds()


class Budgets:
    """A figure is kept current only while a budget needs it."""

    def __init__(self, config: ConfigStore, problems: Problems) -> None:
        self.tokens_today = 0
        self.dollars_today = 0.0
        self._config = config
        self._problems = problems
        self._spent_sessions: frozenset[str] = frozenset()
        self._key_tokens = Counter[tuple[date, str]]()
        self._key_dollars: dict[tuple[date, str], float] = {}
        self._unpriced = ("", 0)  # a model, and the revision at which it had no price
        self._lock = threading.Lock()

    def is_spent(self, session: str = "", parent: str = "") -> bool:
        """Whether a global budget is, or that of this session or the one that started it."""
        cost = self._config.current.cost
        return (
            0 < cost.daily_token_budget <= self.tokens_today
            or 0 < cost.daily_dollar_budget <= self.dollars_today
            or not self._spent_sessions.isdisjoint((session, parent))
        )

    def check_key(self, name: str) -> None:
        key = self._config.current.keys[name]
        today = (timezone.now().date(), name)
        if 0 < key.daily_tokens <= self._key_tokens[today]:
            raise KeyBudgetSpent(name, f"{key.daily_tokens:,} tokens")
        if 0 < key.daily_dollars <= self._key_dollars.get(today, 0):
            raise KeyBudgetSpent(name, f"${key.daily_dollars:g}")

    def on_event(self, record: RunRecord, event: Event) -> None:
        """Counts a key's tokens at once. Its next request may come before the run is stored."""
        if record.client_key and isinstance(event, RunFinished):
            with self._lock:
                self._key_tokens[record.created.date(), record.client_key] += record.usage.total

    def dollars_for(self, record: RunRecord) -> float:
        """The first call loads the default prices, so keep it off the event loop."""
        config = self._config.current
        key = config.keys.get(record.client_key)
        budgets = (config.cost.daily_dollar_budget, config.cost.session_dollar_budget)
        is_limited = any(budgets) or (key and key.daily_dollars)
        if is_limited and (models := unpriced_models(record, config.prices)):
            self._unpriced = (min(models)[:_LONGEST_NAME], config.revision)
        return known_cost(record, config.prices)

    def refresh(self) -> None:
        """Reads what all processes have stored."""
        config, day = self._config.current, timezone.now().date()
        cost = config.cost
        if cost.daily_token_budget:
            self.tokens_today = tokens_today()
        spent = {}
        if cost.daily_dollar_budget or any(key.has_budget for key in config.keys.values()):
            spent = spent_today()
        self.dollars_today = sum(row.dollars for row in spent.values())
        self._key_dollars = {(row.day, name): row.dollars for name, row in spent.items()}
        stored = Counter({(row.day, name): row.tokens for name, row in spent.items()})
        with self._lock:  # this process may know of runs that are not stored yet
            own = Counter({key: count for key, count in self._key_tokens.items() if key[0] == day})
            self._key_tokens = stored | own
        limit = cost.session_dollar_budget
        over = Session.objects.filter(dollars__gte=limit) if limit else Session.objects.none()
        self._spent_sessions = frozenset(over.values_list("id", flat=True))
        self._warn_of_unpriced(config.revision)

    def _warn_of_unpriced(self, revision: int) -> None:
        model, seen_at = self._unpriced
        if model and seen_at == revision:
            self._problems.report(
                _UNPRICED,
                f"{model!r} has no price, so the dollar budgets do not count it. "
                "Enter one under Settings.",
            )
        else:
            self._problems.resolve(_UNPRICED)
