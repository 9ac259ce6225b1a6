"""A route's concurrency limit."""

import asyncio
import heapq
import itertools
from enum import IntEnum


class Priority(IntEnum):
    """Under a limit, first candidates go first, so that every request gets some answer."""

    FIRST_ANSWER = 0
    VERDICT = 1
    EXTRA_CANDIDATE = 2


class Limiter:
    """A semaphore that serves the lowest priority value first, then the longest waiting."""

    def __init__(self) -> None:
        self.limit = 0  # none
        self._taken = 0
        self._waiting: list[tuple[Priority, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()

    async def acquire(self, priority: Priority) -> None:
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (priority, next(self._arrivals), turn))
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # admitted in the same instant
                self.release()
            raise

    def release(self) -> None:
        self._taken -= 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and not 0 < self.limit <= self._taken:
            turn = heapq.heappop(self._waiting)[2]
            if not turn.cancelled():
                self._taken += 1
                turn.set_result(None)
