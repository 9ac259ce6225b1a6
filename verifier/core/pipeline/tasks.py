"""The tasks in which a run's calls are made."""

import asyncio
import logging

from verifier.core.errors import LavError, failure_of
from verifier.core.runs.run import Run

log = logging.getLogger(__name__)


def abandon(task: asyncio.Task[object]) -> None:
    task.cancel()
    # Reading the exception keeps asyncio from logging one that nobody needs any more.
    task.add_done_callback(lambda done: done.cancelled() or done.exception())


def as_lav_error(error: BaseException, run: Run) -> LavError:
    """A fault of LAV's own in one call must not cost the client the other answers."""
    if isinstance(error, LavError):
        return error
    log.error("A call failed unexpectedly", exc_info=error, extra={"run": run.record.id})
    return LavError.of(failure_of(error))
