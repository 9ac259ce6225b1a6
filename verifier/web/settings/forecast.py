"""What recent traffic would have cost under other settings, as a multiple of direct calls.

The first answers are what direct calls cost. Extra candidates and verdicts are scaled from the
tournaments among them, so they carry this user's cache hits and verdict lengths.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from verifier.core.pipeline.sampling import SKIPPED
from verifier.core.routes.route import Target
from verifier.core.settings.groups import Settings
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.reply import Usage
from verifier.storage.measures.bills import Bill
from verifier.web.settings.levels import is_off

#: Assumed until a tournament has been measured. The calls are those of the schedule's benchmark.
VERDICTS_FOR_A_CANDIDATE = 1.3
VERDICT_OUTPUT_TOKENS = 600
VERDICT_INSTRUCTION_TOKENS = 500


@dataclass(frozen=True)
class Forecast:
    bills: list[Bill]
    requests: int
    prices: PriceTable
    verifier: Target | None = None  # prices the verdicts, in place of whichever model gave them

    @property
    def is_measured(self) -> bool:
        """Whether any tournament stands behind it."""
        return all(self._find(role, "judged", "shadow") for role in ("first", "verifier"))

    @cached_property
    def in_dollars(self) -> bool:
        firsts = self._find("first")
        asked = [*self.bills, *(bill._replace(role="verifier") for bill in firsts)]
        costs = [self._repriced(bill).cost(self.prices) for bill in asked]
        return None not in costs and any(bill.cost(self.prices) for bill in firsts)

    def multiple(self, settings: Settings) -> float | None:
        cost = self._cost
        direct = cost(self._find("first"))
        if not direct:
            return None
        if is_off(settings):
            return 1.0
        eligible = direct - cost(self._find("first", "never"))
        # A pass-through's answer is not read, so it is taken to be like the others.
        known = self._find("first", "judged", "shadow", "skipped")
        skips = SKIPPED.get(settings.sampling, {})
        skipped = _ratio(cost(bill for bill in known if bill.effect in skips), cost(known))
        extra, wasted, verdicts = self._rates(settings)
        others = settings.num_candidates - 1
        judging = others * extra + (others + 1) * verdicts
        added = (1 - skipped) * judging + skipped * others * wasted
        if settings.sampling == "shadow":
            added *= settings.shadow_percent / 100
        return 1 + added * eligible / direct

    def _rates(self, settings: Settings) -> tuple[float, float, float]:
        """In first answers, for each candidate: itself, itself in a skipped step, its verdicts."""
        cost = self._cost
        if not self.is_measured:
            firsts = self._find("first")
            verdicts = cost(self._assumed_verdicts(bill, settings) for bill in firsts)
            return 1, 0, VERDICTS_FOR_A_CANDIDATE * verdicts / cost(firsts)
        first, extra = (self._find(role, "judged", "shadow") for role in ("first", "extra"))
        # Every candidate of a run is sent the same prompt.
        others = max(1, _ratio(*(sum(b.usage.input for b in bills) for bills in (extra, first))))
        wasted = _ratio(cost(self._find("extra", "skipped")), cost(self._find("first", "skipped")))
        return (
            _ratio(cost(extra), cost(first)) / others,
            wasted / others,
            _ratio(cost(self._find("verifier", "judged", "shadow")), cost(first)) / (others + 1),
        )

    def _assumed_verdicts(self, first: Bill, settings: Settings) -> Bill:
        """One verdict for each request of this bill, as well cached as their answers were."""
        usage = first.usage
        requests = self.requests * usage.total / sum(b.usage.total for b in self._find("first"))
        seen = min(1, _ratio(requests * settings.verifier_context_tokens, usage.input))
        prompt = seen * usage.input + 2 * usage.output + requests * VERDICT_INSTRUCTION_TOKENS
        tokens = (prompt, requests * VERDICT_OUTPUT_TOKENS, seen * usage.cached)
        return first._replace(role="verifier", usage=Usage(*map(round, tokens)))

    def _cost(self, bills: Iterable[Bill]) -> float:
        if self.in_dollars:
            return sum(self._repriced(bill).cost(self.prices) or 0 for bill in bills)
        return sum(bill.usage.total for bill in bills)

    def _repriced(self, bill: Bill) -> Bill:
        if bill.role != "verifier" or not self.verifier:
            return bill
        return bill._replace(route=self.verifier.route.name, model=self.verifier.model)

    def _find(self, role: str, *handlings: str) -> list[Bill]:
        """With no `handlings`, the bills of all."""
        wanted = (bill for bill in self.bills if bill.role == role)
        return [bill for bill in wanted if bill.handling in handlings or not handlings]


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
