from collections.abc import Awaitable, Callable

from django.utils import translation

from verifier.services.runtime import get_runtime


def in_background(work: Callable[[], Awaitable[object]], *, key: str) -> None:
    """Starts work that outlives the request, with its messages in the page's language."""
    language = translation.get_language()

    async def translated() -> None:
        with translation.override(language):
            await work()

    get_runtime().spawn(translated(), key=key)
