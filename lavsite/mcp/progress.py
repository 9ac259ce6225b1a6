"""Tells an MCP client how a run is going, which also keeps it from timing out."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from lavsite.mcp.tool import Call
from verifier.core.runs.events import Event, VerifierAnswered
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import Listener

QUIET_SECONDS = 10


@asynccontextmanager
async def reporting(call: Call) -> AsyncIterator[Listener]:
    """Reports at the start, at each answer of the verifier, and now and then in between."""
    answers = 0
    changed = asyncio.Event()

    def listen(run: RunRecord, event: Event) -> None:
        nonlocal answers
        if isinstance(event, VerifierAnswered):
            answers += 1
            changed.set()

    async def report() -> None:
        # No total: an adaptive tournament does not know how many verdicts it will need.
        for step in itertools.count():
            changed.clear()
            await call.context.session.report_progress(step, message=f"Verdicts so far: {answers}")
            with suppress(TimeoutError):
                async with asyncio.timeout(QUIET_SECONDS):
                    await changed.wait()

    reporter = asyncio.create_task(report())
    try:
        yield listen
    finally:
        reporter.cancel()
