"""Keeps the server's memory flat, without holding up streams."""

import asyncio
import gc
import time

SHORTEST_INTERVAL_SECONDS = 1.0
MOST_TIME_SHARE = 0.005


async def collect_garbage(requested: asyncio.Event) -> None:
    """Collects by the clock while requests come, because Python goes by the number of objects.

    A failed call leaves a cycle of a few objects, whose traceback holds the whole request.
    """
    gc.freeze()  # or each collection would walk every imported module
    spent = 0.0
    while await requested.wait():
        requested.clear()
        await asyncio.sleep(max(SHORTEST_INTERVAL_SECONDS, spent / MOST_TIME_SHARE))
        started = time.thread_time()
        gc.collect()
        spent = time.thread_time() - started
