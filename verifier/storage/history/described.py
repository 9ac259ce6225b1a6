"""A run as the API and exports give it."""

from itertools import zip_longest
from typing import Any

from msgspec.structs import asdict

from verifier.core.runs.cost import cost_of
from verifier.core.runs.record import Fallible, RunRecord, VerdictRecord
from verifier.core.settings.prices import PriceTable
from verifier.storage.history.labels import explain

NOT_IN_SUMMARY = ("conversation", "candidates", "verdicts", "parameters", "detail", "settings")


def describe(record: RunRecord, prices: PriceTable) -> dict[str, Any]:
    return _with_error(record) | {
        "candidates": [_with_error(candidate) for candidate in record.candidates],
        "verdicts": [_verdict(verdict) for verdict in record.verdicts],
        "cost": cost_of(record, prices),
        "explanation": explain(record),
    }


def _with_error(part: Fallible) -> dict[str, Any]:
    return asdict(part) | {"error": part.error}


def _verdict(verdict: VerdictRecord) -> dict[str, Any]:
    """A pair also has its slots by name."""
    values = (*verdict.candidates, *verdict.rewards) if verdict.is_pair else ()
    return _with_error(verdict) | dict(zip_longest(("a", "b", "reward_a", "reward_b"), values))


def summarize(record: RunRecord, prices: PriceTable) -> dict[str, Any]:
    whole = describe(record, prices) | {"candidate_count": len(record.candidates)}
    return {name: value for name, value in whole.items() if name not in NOT_IN_SUMMARY}
