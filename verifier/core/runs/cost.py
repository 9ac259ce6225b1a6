"""What a run cost, at the prices that the user entered."""

from collections.abc import Mapping

from msgspec.structs import asdict

from verifier.core.routes.route import LOCAL
from verifier.core.runs.record import RunRecord
from verifier.core.wire.reply import Usage

#: For a million tokens, by `model` or `model@route`.
Prices = Mapping[str, Mapping[str, float]]


def usage_cost(usage: Usage, model: str, route: str, prices: Prices) -> float | None:
    """None where tokens were used on a model that has no price."""
    # A candidate from another route than the run's has that route in its name.
    if not usage.total or model == LOCAL or (route == LOCAL and "@" not in model):
        return 0.0
    price = (
        prices.get(f"{model}@{route}") or prices.get(model) or prices.get(model.rpartition("@")[0])
    )
    if price is None:
        return None
    tokens = asdict(usage) | {"input": usage.input - usage.cached - usage.cache_write}
    return sum(count * price.get(part, price["input"]) for part, count in tokens.items()) / 1e6


def cost_of(record: RunRecord, prices: Prices) -> float | None:
    """None unless every model that the run paid for has a price."""
    if not prices:
        return None
    answers = [(candidate.usage, candidate.model) for candidate in record.candidates]
    costs = [
        usage_cost(usage, model, record.route, prices)
        for usage, model in answers or [(record.answer_usage, record.model)]
    ]
    costs.append(
        usage_cost(record.verifier_usage, record.verifier_model, record.verifier_route, prices)
    )
    known = [cost for cost in costs if cost is not None]
    return sum(known) if len(known) == len(costs) else None
