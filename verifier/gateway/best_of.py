"""Keeps a client waiting well while its tournament is played, then replays the winner."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.selection import select_in
from verifier.core.pipeline.sources import Sampled
from verifier.core.runs.events import CandidateGrew, Event
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import Run
from verifier.core.wire.codec import encode
from verifier.core.wire.protocol import Replayer
from verifier.gateway.exchange import EVENT_STREAM, Exchange
from verifier.services.runtime import Runtime

KEEP_ALIVE_SECONDS = 5
_EMPTY_COMMENT = b": \n\n"  # daphne holds a response's headers until its first bytes


async def answer_with_best(
    runtime: Runtime, exchange: Exchange, job: Job, sources: Sequence[Sampled], run: Run
) -> None:
    replayer = exchange.replayer
    if replayer is None:
        await select_in(run, runtime.engine, job)
    else:
        keeping = asyncio.create_task(_keep_alive(exchange, replayer, sources, _first_token(run)))
        try:
            await select_in(run, runtime.engine, job)
        finally:
            keeping.cancel()

    assert run.record.winner is not None
    winner = sources[run.record.winner]
    calls = run.record.candidates[run.record.winner].tool_calls
    if noted := runtime.tool_calls.note(run.record.session, calls):
        await noted
    if replayer is None:
        await exchange.send_json(200, encode(winner.assembler.body()), winner.headers or {})
        return
    if not exchange.started:
        await _start_stream(exchange, winner)
    await exchange.finish(replayer.replay(winner.frames))


def _first_token(run: Run) -> asyncio.Event:
    seen = asyncio.Event()

    def listen(record: RunRecord, event: Event) -> None:
        if isinstance(event, CandidateGrew):
            seen.set()

    run.listeners.append(listen)
    return seen


async def _keep_alive(
    exchange: Exchange, replayer: Replayer, sources: Sequence[Sampled], first_token: asyncio.Event
) -> None:
    """Delays the 200 until a candidate has started, so that an early error keeps its status.

    That is at its first token or, for a model that thinks in silence, a while after its 200.
    """
    accepted = None
    while accepted is None:
        with suppress(TimeoutError):
            async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                await first_token.wait()
        accepted = next((source for source in sources if source.headers is not None), None)
    await _start_stream(exchange, accepted)
    await exchange.write(_EMPTY_COMMENT)
    while True:
        await asyncio.sleep(KEEP_ALIVE_SECONDS)
        await exchange.write(replayer.keep_alive())


async def _start_stream(exchange: Exchange, source: Sampled) -> None:
    await exchange.start(
        200,
        source.headers or {},
        content_type=f"{EVENT_STREAM}; charset=utf-8",
        cache_control="no-cache",
    )
