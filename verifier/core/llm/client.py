"""The LLM client: LAV's own questions, and streamed answers to a client's request."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import TypeVar

import httpx

from verifier.core.embedded.model import EmbeddedModel
from verifier.core.errors import (
    NotAStream,
    ProtocolNotServed,
    UpstreamError,
)
from verifier.core.i18n import gettext_noop
from verifier.core.llm.questions import Asking, QuestionWriter
from verifier.core.llm.quirks import ModelQuirks
from verifier.core.llm.streams import OnFrame, assemble, is_stream, read_json
from verifier.core.llm.translating import Translator
from verifier.core.llm.upstream import Call, Upstream
from verifier.core.routes.route import Route, Target
from verifier.core.translation.seals import SealMemory
from verifier.core.wire.protocol import Assembler, Protocol
from verifier.core.wire.protocols import CHAT, MESSAGES, PROTOCOLS
from verifier.core.wire.reply import Reply

MODEL_LIST_SECONDS = 10

T = TypeVar("T")


class LlmClient:
    def __init__(
        self, transport: httpx.AsyncBaseTransport, local: EmbeddedModel, identity: Callable[[], str]
    ) -> None:
        self.upstream = Upstream(transport, local, identity)
        self.quirks = ModelQuirks()
        self._translator = Translator(self.upstream, self.quirks, SealMemory())
        self._local = local

    async def ensure_ready(self, target: Target, *, wait: bool = False) -> None:
        """Unless `wait`, raises ModelNotReady while the embedded model is being prepared."""
        if target.route.capabilities.embedded:
            await self._local.endpoint(wait=wait)

    def judges_alone(self, target: Target) -> bool:
        return target.route.capabilities.embedded and self._local.judges_alone

    def model_identity(self, target: Target) -> str:
        """Tells models apart however their routes are named."""
        route = target.route
        return (
            self._local.status.name
            if route.capabilities.embedded
            else f"{target.model} at {route.url}"
        )

    async def ask(
        self,
        target: Target,
        build: QuestionWriter,
        on_call: Callable[[], None] | None = None,
        *,
        on_first_token: Callable[[], None] | None = None,
    ) -> Reply:
        """Asks in the first protocol that the route serves. `on_call` runs for each request.

        With `on_first_token` the question streams. It is not called if the provider cannot.
        """
        asking = Asking(self.upstream, self.quirks, target, build, on_call, on_first_token)
        return await self._in_first_served(target, self.quirks.protocols(target), asking.ask_in)

    @asynccontextmanager
    async def open(self, call: Call) -> AsyncIterator[httpx.Response]:
        """A successful response to a client's call, still unread, in the client's protocol.

        A request for an answer is translated if its model does not serve that protocol.
        """
        async with AsyncExitStack() as stack:

            def open_in(protocol: Protocol) -> Awaitable[httpx.Response]:
                if protocol is not call.protocol:
                    return stack.enter_async_context(self._translator.open(call, protocol))
                native = replace(call, body=call.translations.without_seals(call.parts))
                return stack.enter_async_context(self.upstream.open(native))

            if call.path:
                yield await open_in(call.protocol)
            else:
                protocols = self.quirks.served(call.target, call.protocol.name)
                yield await self._in_first_served(call.target, protocols, open_in)

    async def stream(
        self, call: Call, on_accepted: Callable[[httpx.Headers], None], on_frame: OnFrame
    ) -> Assembler:
        """Reads one streamed answer to its end. It is never retried: clients do that."""
        assembler = call.protocol.assembler()
        async with self.open(call) as response:
            if not is_stream(response):
                await read_json(response)
                raise NotAStream(
                    gettext_noop("The route “%(route)s” does not stream."),
                    {"route": call.target.route.name},
                )
            on_accepted(response.headers)
            await assemble(response, assembler, on_frame)
        return assembler

    async def models(self, route: Route) -> list[str]:
        if route.capabilities.embedded:
            return [route.model]
        spoken = self.quirks.protocols(Target(route, route.model))[0]
        speaks_messages = spoken == MESSAGES.name and not route.messages_url
        call = Call(
            target=Target(route, ""),
            protocol=MESSAGES if speaks_messages else CHAT,
            method="GET",
            path="/models",
            query="limit=1000" if speaks_messages else "",
            total_seconds=MODEL_LIST_SECONDS,
        )
        async with self.upstream.open(call) as response:
            listed = (await read_json(response)).get("data") or []
        try:
            return [str(model["id"]) for model in listed]
        except (LookupError, TypeError):
            message = gettext_noop("The route “%(route)s” gave no list of models.")
            raise UpstreamError(message, {"route": route.name}) from None

    async def _in_first_served(
        self, target: Target, protocols: list[str], attempt: Callable[[Protocol], Awaitable[T]]
    ) -> T:
        unserved: dict[str, ProtocolNotServed] = {}
        for name in protocols:
            try:
                result = await attempt(PROTOCOLS[name])
            except ProtocolNotServed as error:
                unserved[name] = error
            else:
                self.quirks.note_unserved(target, unserved.keys())
                return result
        raise next(iter(unserved.values()))
