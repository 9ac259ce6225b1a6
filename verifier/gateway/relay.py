"""Passes one call through: the provider's bytes reach the client as they arrive."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from verifier.core.errors import LavError
from verifier.core.failure import Failure
from verifier.core.llm.failures import mask
from verifier.core.llm.upstream import Call
from verifier.core.runs.events import AnswerRelayed, RunFinished
from verifier.core.runs.run import Run
from verifier.core.wire.protocol import Json
from verifier.gateway.exchange import EVENT_STREAM, Exchange
from verifier.gateway.relayed import Relayed
from verifier.services.runtime import Runtime

_ERROR = re.compile(rb'"error": ?[{"]|"(type|object)": ?"error"|^event: ?error', re.M)

Watcher = Callable[[bytes], Awaitable[None]]


async def relay(
    runtime: Runtime, exchange: Exchange, call: Call, watch: Watcher | None = None
) -> None:
    key = call.target.route.own_key

    def masked(data: bytes) -> bytes:
        """A model's own words stay: a placeholder key, such as "lm-studio", may be one of them."""
        hidden = mask(data, key)
        return hidden if hidden == data or call.path or _ERROR.search(data) else data

    async with runtime.llm.open(call) as response:
        kind = response.headers.get("content-type", "")
        if not _is_read_as_it_comes(kind, streamed=exchange.replayer is not None):
            # Read the whole body first, so that a broken one gets an error status instead of a 200.
            body = masked(await response.aread())
            if watch:
                await watch(body)
            await exchange.start(
                response.status_code, response.headers, content_length=str(len(body))
            )
            await exchange.finish(body)
            return
        replayer = exchange.replayer or call.protocol.replayer({})
        exchange.replayer = replayer if EVENT_STREAM in kind else None
        await exchange.start(response.status_code, response.headers)
        async for chunk in response.aiter_bytes():
            if watch:
                await watch(chunk)
            await exchange.write(masked(chunk))
    await exchange.finish()


def _is_read_as_it_comes(content_type: str, *, streamed: bool) -> bool:
    flows = any(kind in content_type for kind in (EVENT_STREAM, "ndjson", "audio/"))
    return flows or (streamed and "json" not in content_type)


async def pass_through(
    runtime: Runtime,
    exchange: Exchange,
    call: Call,
    body: Json,
    run: Run,
    on_answered: Callable[[Relayed], None],
) -> None:
    """Relays a request for an answer. `on_answered` ends its run, once the client has it all."""
    relayed = Relayed(call.protocol, body)
    streamed = bool(body.get("stream"))
    spot_tool_calls = runtime.tool_calls.watch(run.record.session, call.protocol, streamed)

    async def watch(chunk: bytes) -> None:
        relayed.first_bytes = relayed.first_bytes or round(run.elapsed, 4)
        relayed.chunks.append(chunk)
        if noted := spot_tool_calls(chunk):
            await noted

    try:
        await relay(runtime, exchange, call, watch)
    except (asyncio.CancelledError, LavError):
        # SDKs hang up on reading the last event, without waiting for the end of the body.
        if relayed.has_last_event:
            on_answered(relayed)
        else:
            run.emit(AnswerRelayed(relayed.usage()))
        raise
    on_answered(relayed)


def finish_relayed(run: Run, failure: Failure | None, relayed: Relayed) -> None:
    """Records the tokens of a pass-through, and none of its content."""
    run.emit(AnswerRelayed(relayed.usage()))
    run.emit(RunFinished("passthrough", failure=failure))
