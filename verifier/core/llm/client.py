"""The LLM client: LAV's own questions, and streamed answers to a client's request."""

import asyncio
import random
from collections.abc import Callable, Set
from contextlib import aclosing

import httpx
import msgspec
from httpx_sse import EventSource

from verifier.core.embedded.model import EmbeddedModel
from verifier.core.errors import (
    NotAStream,
    ProtocolNotServed,
    RouteLoop,
    UpstreamError,
    UpstreamTimeout,
)
from verifier.core.i18n import gettext_noop
from verifier.core.llm.limits import Priority
from verifier.core.llm.quirks import Concessions, ModelQuirks
from verifier.core.llm.upstream import CREDENTIAL_HEADERS, SILENCE_SECONDS, Call, Upstream
from verifier.core.routes.route import Account, Route, Target
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.protocol import Assembler, Delta, Frame, Json, Protocol
from verifier.core.wire.protocols import CHAT, MESSAGES, PROTOCOLS
from verifier.core.wire.question import Feature, Question
from verifier.core.wire.refusals import raise_for_error
from verifier.core.wire.reply import Reply

QUESTION_SECONDS = SILENCE_SECONDS  # an unstreamed call is silent until its end
MODEL_LIST_SECONDS = 10
RETRIES = 2
FIRST_RETRY_SECONDS = 0.5
#: Asked to wait longer than this, a question fails instead: the client is waiting too.
LONGEST_RETRY_SECONDS = 20

#: Writes a question that does without the refused features.
QuestionWriter = Callable[[Set[Feature]], Question]


class LlmClient:
    def __init__(
        self, transport: httpx.AsyncBaseTransport, local: EmbeddedModel, identity: Callable[[], str]
    ) -> None:
        self.upstream = Upstream(transport, local, identity)
        self.quirks = ModelQuirks()
        self._local = local

    async def ensure_ready(self, target: Target, *, wait: bool = False) -> None:
        """Unless `wait`, raises ModelNotReady while the embedded model is being prepared."""
        if target.route.capabilities.embedded:
            await self._local.endpoint(wait=wait)

    def model_identity(self, target: Target) -> str:
        """Tells models apart however their routes are named."""
        route = target.route
        return (
            self._local.status.name
            if route.capabilities.embedded
            else f"{target.model} at {route.url}"
        )

    async def ask(
        self, target: Target, build: QuestionWriter, on_call: Callable[[], None] | None = None
    ) -> Reply:
        """Asks in the first protocol that the route serves. `on_call` runs for each request."""
        unserved: dict[str, ProtocolNotServed] = {}
        for name in self.quirks.protocols(target):
            try:
                reply = await self._ask_in(PROTOCOLS[name], target, build, on_call)
            except ProtocolNotServed as error:
                unserved[name] = error
            else:
                self.quirks.unserved(target).update(unserved)
                return reply
        raise next(iter(unserved.values()))

    async def stream(
        self,
        call: Call,
        on_accepted: Callable[[httpx.Headers], None],
        on_frame: Callable[[Frame, Delta | None], None],
    ) -> Assembler:
        """Reads one streamed answer to its end. It is never retried: clients do that."""
        assembler = call.protocol.assembler()
        async with self.upstream.open(call) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                await _json(response)
                raise NotAStream(
                    gettext_noop("The route “%(route)s” does not stream."),
                    {"route": call.target.route.name},
                )
            on_accepted(response.headers)
            async with aclosing(EventSource(response).aiter_sse()) as events:
                async for event in events:
                    frame = Frame("" if event.event == "message" else event.event, event.data)
                    on_frame(frame, assembler.feed(frame))
                    if assembler.ended:
                        break
        return assembler

    async def models(self, route: Route) -> list[str]:
        if route.capabilities.embedded:
            return [route.model]
        speaks_messages = route.protocol == MESSAGES.name and not route.messages_url
        call = Call(
            target=Target(route, ""),
            protocol=MESSAGES if speaks_messages else CHAT,
            method="GET",
            path="/models",
            query="limit=1000" if speaks_messages else "",
            total_seconds=MODEL_LIST_SECONDS,
        )
        async with self.upstream.open(call) as response:
            listed = (await _json(response)).get("data") or []
        try:
            return [str(model["id"]) for model in listed]
        except (LookupError, TypeError):
            message = gettext_noop("The route “%(route)s” gave no list of models.")
            raise UpstreamError(message, {"route": route.name}) from None

    async def _ask_in(
        self,
        protocol: Protocol,
        target: Target,
        build: QuestionWriter,
        on_call: Callable[[], None] | None,
    ) -> Reply:
        ideal = build(frozenset())
        quirks = self.quirks.of(target, protocol.name, ideal.effort)
        if protocol is MESSAGES:
            quirks.refused.add(Feature.LOGPROBS)
        concessions = Concessions(quirks)
        retries = 0
        while True:
            refused = frozenset(concessions.refused)
            question = build(refused) if refused else ideal
            if concessions.max_tokens and question.max_tokens > concessions.max_tokens:
                question = msgspec.structs.replace(question, max_tokens=concessions.max_tokens)
            body = protocol.question_body(question, target.model, refused)
            call = Call(
                target=target,
                protocol=protocol,
                body=encode(_with_extras(body, target.route.extra_body)),
                headers=_account_headers(target.account, protocol),
                query=target.account.query,
                priority=Priority.VERDICT,
                total_seconds=QUESTION_SECONDS,
            )
            try:
                async with self.upstream.open(call, on_call) as response:
                    reply = protocol.read(await _json(response), question.prefill)
            except UpstreamError as error:
                if concessions.concede(error, question):
                    continue
                delay = _retry_delay(error, retries)
                if delay is None:
                    raise
                retries += 1
                await asyncio.sleep(delay)
            else:
                concessions.remember()
                if question.logprobs and reply.text and not reply.tokens:
                    quirks.refused.add(Feature.LOGPROBS)  # ignored rather than refused
                return reply


def _account_headers(account: Account, protocol: Protocol) -> dict[str, str]:
    """Another protocol wants the key in a header of its own."""
    same = protocol.name == account.protocol
    return {n: v for n, v in account.headers if same or n not in CREDENTIAL_HEADERS}


def _with_extras(body: Json, extras: Json) -> Json:
    """A route's extra fields win. A null removes a field."""
    return {name: value for name, value in (body | extras).items() if value is not None}


async def _json(response: httpx.Response) -> Json:
    try:
        body = decode(await response.aread())
    except ValueError:
        body = None
    raise_for_error(body)
    if not isinstance(body, dict):
        raise UpstreamError(
            gettext_noop("The provider's answer is not JSON. Check the route's URL.")
        )
    return body


def _retry_delay(error: UpstreamError, retries: int) -> float | None:
    passing = error.status in (408, 409, 429) or error.status >= 500
    hopeless = isinstance(error, UpstreamTimeout) or error.status == RouteLoop.status
    asked = error.retry_after or 0
    if not passing or hopeless or retries >= RETRIES or asked > LONGEST_RETRY_SECONDS:
        return None
    return asked + random.uniform(0.5, 1.0) * FIRST_RETRY_SECONDS * 2.0**retries
