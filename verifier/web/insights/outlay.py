from typing import NamedTuple

from verifier.core.settings.prices import PriceTable
from verifier.storage.measures.bills import Bill, Spending


class Outlay(NamedTuple):
    """What the first answers cost, and what LAV added to that."""

    first: Spending
    extra: Spending
    verifier: Spending
    added: Spending

    @classmethod
    def of(cls, bills: list[Bill], prices: PriceTable) -> "Outlay":
        roles = (("first",), ("extra",), ("verifier",), ("extra", "verifier"))
        return cls(*(Spending.of([b for b in bills if b.role in r], prices) for r in roles))

    @property
    def in_dollars(self) -> bool:
        return bool(self.first.cost) and self.added.cost is not None

    @property
    def added_multiple(self) -> float | None:
        """What was added, in units of the first answers: 0 where nothing was."""
        if self.first.cost and self.added.cost is not None:
            return self.added.cost / self.first.cost
        return self.added.tokens / self.first.tokens if self.first.tokens else None
