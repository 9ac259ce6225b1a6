"""A run as the API and exports give it."""

from itertools import zip_longest
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from verifier.core.runs.cost import cost_of
from verifier.core.runs.record import CandidateRecord, Fallible, RunRecord, VerdictRecord
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.conversation import Turn
from verifier.storage.history.labels import explain

Calling = TypeVar("Calling", Turn, CandidateRecord)

NOT_IN_SUMMARY = ("conversation", "candidates", "verdicts", "parameters", "detail", "settings")


def describe(record: RunRecord, prices: PriceTable) -> dict[str, Any]:
    conversation = record.conversation
    return _with_error(record) | {
        "conversation": replace(conversation, turns=tuple(map(_readable, conversation.turns))),
        "candidates": [_with_error(_readable(candidate)) for candidate in record.candidates],
        "verdicts": [_verdict(verdict) for verdict in record.verdicts],
        "cost": cost_of(record, prices),
        "explanation": explain(record),
    }


def _readable(part: Calling) -> Calling:
    """The same JSON, with 杭州 where a model wrote it as escapes."""
    calls = tuple(replace(call, arguments=call.readable_arguments) for call in part.tool_calls)
    return replace(part, tool_calls=calls) if calls else part


def _with_error(part: Fallible) -> dict[str, Any]:
    return asdict(part) | {"error": part.error}


def _verdict(verdict: VerdictRecord) -> dict[str, Any]:
    """A pair also has its slots by name."""
    values = (*verdict.candidates, *verdict.rewards) if verdict.is_pair else ()
    return _with_error(verdict) | dict(zip_longest(("a", "b", "reward_a", "reward_b"), values))


def summarize(record: RunRecord, prices: PriceTable) -> dict[str, Any]:
    whole = describe(record, prices) | {"candidate_count": len(record.candidates)}
    return {name: value for name, value in whole.items() if name not in NOT_IN_SUMMARY}
