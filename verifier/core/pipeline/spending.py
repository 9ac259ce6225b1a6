"""Estimates for calls that reported no tokens. Providers bill for a cancelled call too."""

from collections.abc import Callable, Iterable, Set
from functools import cache, partial

from verifier.core.runs.events import UsageEstimated
from verifier.core.runs.record import RunRecord
from verifier.core.verdicts.context import conversation_tokens
from verifier.core.verdicts.tokens import estimate_tokens
from verifier.core.wire.reply import Usage


def unreported_usage(
    run: RunRecord, context_tokens: int, accepted: Set[int], refused: Set[int]
) -> UsageEstimated:
    """Candidates that were `accepted` cost their prompt. Verdicts that were `refused` are free."""
    conversation = cache(partial(conversation_tokens, run.conversation))

    def verdict_prompt(*sides: int) -> int:
        answers = sum(estimate_tokens(run.candidates[side].text) for side in sides)
        return min(conversation(), context_tokens) + answers

    candidates = {
        c.index: _prompt((other.usage for other in run.candidates), conversation)
        + _written(c.text, c.reasoning, c.call_draft, *(call.arguments for call in c.tool_calls))
        for c in run.candidates
        if (c.first_token is not None or c.index in accepted) and not c.usage.total
    }
    verdicts = {
        v.index: _prompt(
            (other.usage for other in run.verdicts), partial(verdict_prompt, *v.candidates)
        )
        + _written(v.text, v.reasoning)
        for v in run.verdicts
        if v.calls and not v.usage.total and v.index not in refused
    }
    return UsageEstimated(candidates, verdicts)


def _prompt(siblings: Iterable[Usage], estimate: Callable[[], int]) -> Usage:
    """The smallest prompt that a sibling call reported. A retried call reports a sum."""
    known = min((usage for usage in siblings if usage.input), key=lambda u: u.input, default=None)
    if known is None:
        return Usage(estimate())
    # What one call wrote to the cache, its siblings read from there.
    return Usage(known.input, cached=known.cached + known.cache_write)


def _written(*texts: str) -> Usage:
    return Usage(output=sum(map(estimate_tokens, texts)))
