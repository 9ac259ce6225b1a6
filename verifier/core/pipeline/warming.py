"""Calls that start together all miss a provider's prompt cache, so one of them goes first."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from verifier.core.routes.route import Target

#: Providers cache no shorter prompt.
LONG_PROMPT_TOKENS = 1024
#: A model that thinks in silence sends no token for long, but has read its prompt by then.
WARMING_SECONDS = 4.0


class Warming:
    """For calls whose prompts start with the same `tokens` tokens."""

    def __init__(self, tokens: int) -> None:
        self._is_long = tokens >= LONG_PROMPT_TOKENS
        self._warm: dict[str, asyncio.Event] = {}

    @asynccontextmanager
    async def turn(self, target: Target | None) -> AsyncIterator[Callable[[], None] | None]:
        """The first call to a model gets a function to call at its first token. The rest wait."""
        if target is None or not self._is_long or target.route.capabilities.embedded:
            yield None
        elif warm := self._warm.get(target.name):
            await warm.wait()
            yield None
        else:
            warm = self._warm[target.name] = asyncio.Event()
            timer = asyncio.get_running_loop().call_later(WARMING_SECONDS, warm.set)
            try:
                yield warm.set
            finally:
                timer.cancel()
                warm.set()
