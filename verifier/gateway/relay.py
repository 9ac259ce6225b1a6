"""Passes one call through: the provider's bytes reach the client as they arrive."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from verifier.core.failure import Failure
from verifier.core.llm.failures import mask
from verifier.core.llm.upstream import Call
from verifier.core.runs.events import AnswerRelayed, RunFinished
from verifier.core.runs.run import Run
from verifier.core.wire.codec import decode
from verifier.core.wire.protocol import Protocol
from verifier.core.wire.reply import Usage
from verifier.gateway.exchange import EVENT_STREAM, Exchange
from verifier.services.runtime import Runtime

#: The longest timeout that a supported client has. A client that disconnects ends the call.
RELAY_SILENCE_SECONDS = 600
_LAST_EVENT = re.compile(rb"^(data: ?\[DONE\]|event: ?(message_stop|response\.completed))", re.M)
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

    call = replace(call, silence_seconds=RELAY_SILENCE_SECONDS)
    async with runtime.llm.upstream.open(call) as response:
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
    run: Run,
    *,
    streamed: bool,
    failure: Failure | None = None,
) -> None:
    """Relays a request for an answer, and records its tokens but none of its content."""
    chunks: list[bytes] = []
    spot_tool_calls = runtime.tool_calls.watch(run.record.session, call.protocol, streamed)

    async def watch(chunk: bytes) -> None:
        chunks.append(chunk)
        if noted := spot_tool_calls(chunk):
            await noted

    try:
        await relay(runtime, exchange, call, watch)
    except asyncio.CancelledError:
        # SDKs hang up on reading the last event, without waiting for the end of the body.
        if _LAST_EVENT.search(b"".join(chunks[-8:])):
            _finish(run, call.protocol, chunks, failure)
        raise
    _finish(run, call.protocol, chunks, failure)


def _finish(run: Run, protocol: Protocol, chunks: list[bytes], failure: Failure | None) -> None:
    run.emit(AnswerRelayed(_usage(protocol, b"".join(chunks))))
    run.emit(RunFinished("passthrough", failure=failure))


def _usage(protocol: Protocol, body: bytes) -> Usage:
    """Decodes no more of a stream than the first and the last event that mention usage."""
    documents = [body]
    if not body.lstrip().startswith(b"{"):
        places = {body.find(b'"usage"'), body.rfind(b'"usage"')} - {-1}
        documents = [
            body[body.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0].removeprefix(b"data:")
            for at in sorted(places)
        ]
    with suppress(ValueError):
        return protocol.usage([decode(document) for document in documents])
    return Usage()
