"""Generates a row's candidates once, for all variants to judge."""

import asyncio
import time

from msgspec import Struct

from verifier.core.pipeline.jobs import sampled_sources
from verifier.core.routes.route import Target
from verifier.core.wire.reply import Reply
from verifier.evaluation.call_cache import CallCache
from verifier.evaluation.examples import Example
from verifier.evaluation.plan import Plan
from verifier.services.runtime import Runtime
from verifier.storage.batches.store import digest


class Sample(Struct, frozen=True):
    reply: Reply
    model: str = ""
    seconds: float = 0
    paid_now: bool = False


async def generate(
    runtime: Runtime, cache: CallCache, plan: Plan, row: int, example: Example
) -> list[Sample]:
    """Raises the first failure, but only once the other candidates are safely kept."""

    async def sample(number: int, target: Target) -> Sample:
        key = digest(runtime.llm.model_identity(target), example.key, number)
        if kept := await cache.recall(key, Sample):
            return kept
        began = time.monotonic()
        cache.calls += 1
        [source] = sampled_sources(runtime.llm, example.conversation, target, [target])
        reply = await source.produce(runtime.llm, 0, lambda delta: None)
        cache.usage += reply.usage
        seconds = round(time.monotonic() - began, 3)
        if cache.stores_content():
            cache.keep(row, key, Sample(reply, target.name, seconds))
        return Sample(reply, target.name, seconds, paid_now=True)

    routes = runtime.config.current.routes
    targets = [routes.target(model, route) for route, model in plan.generators]
    ended = await asyncio.gather(*map(sample, range(len(targets)), targets), return_exceptions=True)
    for outcome in ended:
        if isinstance(outcome, BaseException):
            raise outcome
    return [outcome for outcome in ended if isinstance(outcome, Sample)]
