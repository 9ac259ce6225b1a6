"""Repeats a piece of database work in a thread of its own."""

import logging
import threading
from collections.abc import Callable

from django.db import Error, connection

from verifier.core.health import Problems

log = logging.getLogger(__name__)

RETRY_SECONDS = 3


class PeriodicThread(threading.Thread):
    def __init__(
        self, name: str, work: Callable[[], object], seconds: float, problems: Problems
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._work = work
        self._seconds = seconds
        self._problems = problems
        self._closing = threading.Event()

    def run(self) -> None:
        while not self._closing.is_set():
            pause = self._seconds
            try:
                self._work()
                self._problems.resolve(self.name)
            except Error as error:
                self._problems.report(self.name, f"Cannot {self.name}: {error}")
                connection.close()
                pause = min(pause, RETRY_SECONDS)
            except Exception:  # the next turn may go better
                log.exception("Cannot %s", self.name)
            self._closing.wait(pause)
        connection.close()

    def close(self) -> None:
        self._closing.set()
        self.join(timeout=2)
