"""What a run cost, at today's prices."""

from msgspec.structs import asdict

from verifier.core.routes.route import LOCAL
from verifier.core.runs.record import RunRecord
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.reply import Usage


def usage_cost(usage: Usage, model: str, route: str, prices: PriceTable) -> float | None:
    """None where tokens were used on a model that has no price."""
    # A candidate from another route than the run's has that route in its name.
    if not usage.total or model == LOCAL or (route == LOCAL and "@" not in model):
        return 0.0
    price = prices.of(model, route)
    if price is None:
        return None
    tokens = asdict(usage) | {"input": usage.input - usage.cached - usage.cache_write}
    return sum(count * price.get(part, price["input"]) for part, count in tokens.items()) / 1e6


def cost_of(record: RunRecord, prices: PriceTable) -> float | None:
    """None unless every model that the run paid for has a price."""
    if unpriced_models(record, prices):
        return None
    # A run with no reported tokens says nothing of its cost to someone who entered no prices.
    return known_cost(record, prices) or (0.0 if prices.own else None)


def known_cost(record: RunRecord, prices: PriceTable) -> float:
    """What the models that have a price cost. Budgets count this."""
    return sum(cost or 0.0 for _, cost in _bills(record, prices))


def unpriced_models(record: RunRecord, prices: PriceTable) -> set[str]:
    return {model for model, cost in _bills(record, prices) if cost is None}


def _bills(record: RunRecord, prices: PriceTable) -> list[tuple[str, float | None]]:
    calls = [(c.usage, c.model, record.route) for c in record.candidates]
    calls = calls or [(record.answer_usage, record.model, record.route)]
    calls.append((record.verifier_usage, record.verifier_model, record.verifier_route))
    return [(model, usage_cost(usage, model, route, prices)) for usage, model, route in calls]
