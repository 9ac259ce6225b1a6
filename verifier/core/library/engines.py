"""The library's engines. Connections belong to an event loop, so each loop has its own."""

import asyncio
import atexit
import os
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from verifier.core.embedded.model import EmbeddedModel
from verifier.core.embedded.status import TerminalProgress
from verifier.core.home import data_folder
from verifier.core.llm.client import LlmClient
from verifier.core.llm.transports import Transports
from verifier.core.pipeline.engine import Engine

P = ParamSpec("P")
T = TypeVar("T")

_CLOSE_SECONDS = 5

_engines: dict[asyncio.AbstractEventLoop, tuple[Engine, AsyncGenerator[Engine, None]]] = {}


async def current_engine() -> Engine:
    """Kept between calls, with its connections, its models' quirks and the embedded model."""
    loop = asyncio.get_running_loop()
    if loop not in _engines:
        lifetime = _lifetime(loop)
        _engines[loop] = await anext(lifetime), lifetime
    return _engines[loop][0]


async def _lifetime(loop: asyncio.AbstractEventLoop) -> AsyncGenerator[Engine, None]:
    """A generator, because `asyncio.run` closes those before it closes the loop."""
    source = os.environ.get("LAV_LOCAL_MODEL", "").strip()
    local = EmbeddedModel(source, data_folder() / "models", TerminalProgress().show)
    transport = Transports()
    try:
        yield Engine(LlmClient(transport, local, lambda: "library"))
    finally:
        _engines.pop(loop, None)
        await local.close()
        await transport.aclose()


def blocking(call: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """Runs `call` on a loop in another thread, so it also works where a loop is running."""

    @wraps(call)
    def wait(*args: P.args, **kwargs: P.kwargs) -> T:
        with _starting:
            loop = _background_loop(os.getpid())
        future = asyncio.run_coroutine_threadsafe(call(*args, **kwargs), loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C, so that no call goes on being paid for

    wait.__name__ = wait.__qualname__ = call.__name__.removeprefix("a")
    return wait


_starting = threading.Lock()


@cache
def _background_loop(pid: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork does not copy threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="lav", daemon=True).start()

    @atexit.register
    def close() -> None:
        if os.getpid() == pid:
            asyncio.run_coroutine_threadsafe(_shut_down(), loop).result(_CLOSE_SECONDS)

    return loop


async def _shut_down() -> None:
    """As `asyncio.run` ends, but without starting a thread, which an exiting Python refuses."""
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    await asyncio.get_running_loop().shutdown_asyncgens()
