"""Makes a client's call in another protocol, and gives the answer back in the client's own."""

import hashlib
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import httpx
import msgspec

from verifier.core.errors import UpstreamError, UpstreamRefusal
from verifier.core.llm.accounts import headers_for
from verifier.core.llm.quirks import Concessions, ModelQuirks
from verifier.core.llm.streams import EVENT_STREAM, is_stream, read_json
from verifier.core.llm.upstream import Call, Upstream
from verifier.core.translation.adapters import ADAPTERS
from verifier.core.translation.errors import reshape
from verifier.core.translation.form import Request
from verifier.core.translation.requests import restore_seals
from verifier.core.translation.seals import SealMemory, origin_of
from verifier.core.translation.streams import AnswerTranslation, as_whole
from verifier.core.translation.writing import Draft
from verifier.core.wire.bodies import joined_parts
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.protocol import Json, Protocol
from verifier.core.wire.protocols import CHAT
from verifier.core.wire.question import Feature
from verifier.core.wire.requirements import member

#: While the provider sends what the client is not shown yet, the client hears from LAV this often.
KEEP_ALIVE_SECONDS = 5
_OF_THE_PROVIDERS_BODY = ("content-type", "content-length", "content-encoding", "etag")


class _Streaming(msgspec.Struct):
    stream: Any = None
    stream_options: Any = None


@dataclass(frozen=True)
class Translator:
    upstream: Upstream
    quirks: ModelQuirks
    seals: SealMemory

    @asynccontextmanager
    async def open(self, call: Call, provider: Protocol) -> AsyncIterator[httpx.Response]:
        """As `Upstream.open`, with a response and errors in the protocol of the call."""
        request = call.translations.read(call.protocol, call.parts)
        asked = decode(joined_parts(call.parts), _Streaming)
        origin = origin_of(call.target, provider.name)
        owner = _owner(origin, call.target.key, request) if call.protocol is CHAT else ""
        if owner:
            restore_seals(request, partial(self.seals.recall, owner))
        wants_usage = not asked.stream or bool(member(asked.stream_options, "include_usage"))
        writer = ADAPTERS[call.protocol.name].writer(
            request.tools, call.target.model, origin, wants_usage
        )
        answer = AnswerTranslation(ADAPTERS[provider.name].reader(writer))
        try:
            async with AsyncExitStack() as stack:
                response = await self._send(stack, call, provider, request, bool(asked.stream))
                events = self._events(response, answer, owner)
                stack.push_async_callback(events.aclose)
                headers = {
                    n: v for n, v in response.headers.items() if n not in _OF_THE_PROVIDERS_BODY
                }
                headers["content-type"] = EVENT_STREAM if asked.stream else "application/json"
                if asked.stream:
                    yield httpx.Response(200, headers=headers, stream=_Stream(events))
                else:
                    whole = as_whole(call.protocol, b"".join([each async for each in events]))
                    yield httpx.Response(200, headers=headers, content=whole)
        except UpstreamRefusal as error:
            reshape(error, call.protocol)
            raise

    async def _send(
        self, stack: AsyncExitStack, call: Call, provider: Protocol, request: Request, stream: bool
    ) -> httpx.Response:
        """LAV chose how to say each thing, so it tries another way when one is refused."""
        target = call.target
        origin = origin_of(target, provider.name)
        # Kept apart from what verdicts teach, which halve their own cap to fit a rate limit.
        concessions = Concessions(
            self.quirks.of(target, provider.name, f"client {request.effort[:20]}")
        )
        while True:
            refused = frozenset(concessions.refused)
            cap = request.max_tokens or ADAPTERS[provider.name].default_cap
            cap = cap and concessions.capped(cap)
            optional = concessions.known_fields(request.optional)
            written = call.translations.write(
                provider, Draft(request, origin, refused, cap, optional)
            )
            fields: Json = {"model": target.model}
            if stream:
                fields |= provider.streaming_fields({}, refused)
            translated = replace(
                call,
                protocol=provider,
                body=written.with_fields(fields),
                headers=headers_for(call.headers, call.protocol.name, provider),
                query=target.account.query,
            )
            try:
                response = await stack.enter_async_context(self.upstream.open(translated))
            except UpstreamRefusal as error:
                used = written.used | {Feature.STREAM_USAGE} if stream else written.used
                if not concessions.concede(error, used, cap or 0, optional):
                    raise
            else:
                concessions.remember()
                if call.on_translated:
                    call.on_translated(provider.name, written.dropped)
                return response

    async def _events(
        self, response: httpx.Response, answer: AnswerTranslation, owner: str
    ) -> AsyncGenerator[bytes]:
        writer, heard = answer.writer, time.monotonic()
        try:
            if is_stream(response):
                async for chunk in response.aiter_bytes():
                    answer.feed(chunk)
                    if answer.ended:
                        break
                    events = writer.take()
                    if not events and time.monotonic() - heard > KEEP_ALIVE_SECONDS:
                        writer.keep_alive()
                        events = writer.take()
                    if events:
                        heard = time.monotonic()
                        yield events
            else:
                answer.feed_whole(await read_json(response))
            answer.finish()
        except UpstreamError:
            if events := writer.take():
                yield events
            raise
        seals = [block.seal for block in writer.blocks if block.seal]
        first_call = next((block for block in writer.blocks if block.kind == "call"), None)
        if owner and seals and first_call:
            self.seals.keep(owner, first_call.id, seals)
        yield writer.take()


def _owner(origin: str, key: str, request: Request) -> str:
    """Some providers number their calls, so an id alone could recall another user's reasoning."""
    opening = next((message.text for message in request.messages if message.role == "user"), "")
    return hashlib.sha256(encode([origin, key, opening])).hexdigest()


class _Stream(httpx.AsyncByteStream):
    def __init__(self, events: AsyncIterator[bytes]) -> None:
        self._events = events

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._events
