"""A run's tokens as figures, and back. They are kept by model, since prices may change later."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from verifier.core.reasons import Reason
from verifier.core.runs.cost import usage_cost
from verifier.core.runs.record import RunRecord
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.reply import Usage

#: How a request was handled. `passed` could have been judged under other settings; `never` not.
Handling = Literal["judged", "shadow", "skipped", "supplied", "passed", "never"]

_PASSED_BY_SETTINGS = (
    Reason.DISABLED,
    Reason.ONE_CANDIDATE,
    Reason.SHADOW,
    Reason.BUDGET_SPENT,
    Reason.VERIFIER_PAUSED,
    Reason.VERIFIER_UNAVAILABLE,
)


class Bill(NamedTuple):
    handling: str
    effect: str  # of the first answer, where it was read and tools were offered
    role: str  # first, extra or verifier
    route: str
    model: str
    usage: Usage

    def cost(self, prices: PriceTable) -> float | None:
        return usage_cost(self.usage, self.model, self.route, prices)


class Spending(NamedTuple):
    tokens: int
    cost: float | None  # None where a model has no price

    @classmethod
    def of(cls, bills: Iterable[Bill], prices: PriceTable) -> "Spending":
        parts = [(bill.usage.total, bill.cost(prices)) for bill in bills]
        costs = [cost for _, cost in parts if cost is not None]
        return cls(sum(n for n, _ in parts), sum(costs) if len(costs) == len(parts) else None)


def token_figures(record: RunRecord) -> dict[str, float]:
    spent = [
        ("extra" if candidate.index else "first", record.route, candidate.model, candidate.usage)
        for candidate in record.candidates
    ] or [("first", record.route, record.model, record.answer_usage)]
    spent.append(("verifier", record.verifier_route, record.verifier_model, record.verifier_usage))
    family = f"tokens/{_handling(record)}/{record.effect}"
    tokens: dict[str, float] = defaultdict(int)
    for role, route, model, usage in spent:
        for part in Usage.__struct_fields__:
            tokens[f"{family}:{part} {role} {route} {model}"] += getattr(usage, part)
    return tokens


def bills_in(figures: Mapping[str, float]) -> list[Bill]:
    counts: dict[tuple[str, str, str, str, str], dict[str, int]] = defaultdict(dict)
    for name, tokens in figures.items():
        family, _, rest = name.partition(":")
        if family.startswith("tokens"):
            # 0.1.0 kept tokens only for tournaments, as plain "tokens".
            handling, effect = family.split("/")[1:] or ("judged", "")
            part, role, route, model = rest.split(" ", 3)
            parts = counts[handling, effect, role, route, model]
            parts[part] = parts.get(part, 0) + int(tokens)
    return [Bill(*payee, Usage(**parts)) for payee, parts in counts.items()]


def _handling(record: RunRecord) -> Handling:
    if record.outcome == "passthrough":
        return "passed" if record.reason in _PASSED_BY_SETTINGS else "never"
    if record.outcome == "skipped":
        return "skipped"
    if not record.model:
        return "supplied"
    return "shadow" if record.shadow else "judged"
