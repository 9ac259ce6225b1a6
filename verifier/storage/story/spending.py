"""What a session cost, beside what its requests would have cost without LAV."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet, Sum

from verifier.core.runs.cost import usage_cost
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.reply import Usage
from verifier.storage.history.models import Candidate, StoredRun


@dataclass(frozen=True)
class Bill:
    tokens: int
    dollars: float | None  # None unless every model has a price


@dataclass(frozen=True)
class Spending:
    total: Bill
    direct: Bill  # each request's first answer

    @property
    def times_direct(self) -> float | None:
        """In dollars where they are known, else in tokens."""
        if self.total.dollars and self.direct.dollars:
            return self.total.dollars / self.direct.dollars
        return self.total.tokens / self.direct.tokens if self.direct.tokens else None


def spending_of(session: str, prices: PriceTable) -> Spending:
    runs = StoredRun.objects.filter(session=session)
    candidates = Candidate.objects.filter(run__session=session)
    is_first = Q(index=0, run__origin="gateway")
    direct = [
        *_sums(runs.filter(candidate_count=0), "answer", "model", "route"),
        *_sums(candidates.filter(is_first), "usage", "model", "run__route"),
    ]
    added = [
        *_sums(candidates.exclude(is_first), "usage", "model", "run__route"),
        *_sums(runs, "verifier", "verifier_model", "verifier_route"),
    ]
    return Spending(_bill(direct + added, prices), _bill(direct, prices))


def _sums(rows: QuerySet[Any], prefix: str, *names: str) -> Iterator[tuple[Usage, str, str]]:
    sums = (Sum(f"{prefix}_{part}") for part in Usage.__struct_fields__)
    for model, route, *tokens in rows.values_list(*names).annotate(*sums):
        yield Usage(*map(int, tokens)), model, route


def _bill(calls: list[tuple[Usage, str, str]], prices: PriceTable) -> Bill:
    costs = [usage_cost(*call, prices) for call in calls]
    dollars = None if None in costs else sum(cost or 0.0 for cost in costs)
    return Bill(sum(usage.total for usage, _, _ in calls), dollars)
