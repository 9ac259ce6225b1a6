"""A run as the API and exports give it."""

from typing import Any

from msgspec.structs import asdict

from verifier.core.runs.cost import Prices, cost_of
from verifier.core.runs.record import RunRecord
from verifier.storage.history.labels import explain

_NOT_IN_SUMMARY = ("conversation", "candidates", "verdicts", "parameters", "detail", "settings")


def describe(record: RunRecord, prices: Prices) -> dict[str, Any]:
    return asdict(record) | {"cost": cost_of(record, prices), "explanation": explain(record)}


def summarize(record: RunRecord, prices: Prices) -> dict[str, Any]:
    whole = describe(record, prices) | {"candidate_count": len(record.candidates)}
    return {name: value for name, value in whole.items() if name not in _NOT_IN_SUMMARY}
