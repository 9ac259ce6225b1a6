import asyncio
from collections.abc import Awaitable, Callable

from django.utils import translation

from verifier.services.runtime import get_runtime


async def start_work(work: Callable[[], Awaitable[object]], *, key: str) -> None:
    """Returns once a run that the work opens can be found, by a page on any worker."""
    in_background(work, key=key)
    await asyncio.sleep(0)  # lets the run open
    await get_runtime().recorder.flush()


def in_background(work: Callable[[], Awaitable[object]], *, key: str) -> None:
    """Starts work that outlives the request, with its messages in the page's language."""
    language = translation.get_language()

    async def translated() -> None:
        with translation.override(language):
            await work()

    get_runtime().spawn(translated(), key=key)
