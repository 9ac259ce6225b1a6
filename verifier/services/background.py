"""The one way in which a page starts work that outlives its request."""

import asyncio
from collections.abc import Awaitable, Callable

from django.utils import translation

from verifier.services.runtime import get_runtime


async def start_work(work: Callable[[], Awaitable[object]], *, key: str) -> None:
    """Its messages are in the page's language, and `key` is what Stop cancels.

    Returns once a run that the work opens can be found, by a page on any worker.
    """
    runtime, language = get_runtime(), translation.get_language()

    async def translated() -> None:
        with translation.override(language):
            await work()

    runtime.spawn(translated(), key=key)
    await asyncio.sleep(0)  # lets the run open
    await runtime.recorder.flush()
