"""Which runs a page of insights is about."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Self
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from verifier.core.runs.record import TOURNAMENT
from verifier.storage.keys.requester import session_prefix
from verifier.storage.measures.models import DailyTotal, Measure

PERIODS = {
    "1": _("Today (UTC)"),
    "7": _("7 days"),
    "30": _("30 days"),
    "90": _("90 days"),
    "all": _("All time"),
}
DEFAULT_PERIOD = "30"


@dataclass(frozen=True)
class Scope:
    period: str = DEFAULT_PERIOD
    model: str = ""
    session: str = ""
    key: str = ""  # a client key's name

    @classmethod
    def of(cls, query: Mapping[str, Any]) -> Self:
        period = query["period"] if query.get("period") in PERIODS else DEFAULT_PERIOD
        return cls(period, *(query.get(name, "") for name in ("model", "session", "key")))

    @property
    def first_day(self) -> date | None:
        if self.period == "all":
            return None
        return timezone.now().date() - timedelta(days=int(self.period) - 1)

    @property
    def query(self) -> str:
        return urlencode(_given(**vars(self)))

    @property
    def history_query(self) -> str:
        """The same runs, in the history page's terms."""
        scope = _given(since=self.first_day, model=self.model, session=self.session, key=self.key)
        return urlencode(scope | {"kind": TOURNAMENT})

    def totals(self) -> QuerySet[DailyTotal]:
        wanted = _given(day__gte=self.first_day, model=self.model)
        prefix = session_prefix(self.key) if self.key else ""
        if self.session and not self.session.startswith(prefix):
            return DailyTotal.objects.none()
        return DailyTotal.objects.filter(session=self.session or prefix, **wanted)

    def measures(self) -> QuerySet[Measure]:
        wanted = _given(day__gte=self.first_day, model=self.model, session=self.session)
        return Measure.objects.filter(**wanted, **_given(run__client_key=self.key))


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value}
