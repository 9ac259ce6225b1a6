"""Asks one of LAV's own questions in one protocol, doing without what the model refuses."""

import asyncio
import random
from collections.abc import Callable, Set
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

import httpx
from msgspec.structs import replace

from verifier.core.errors import RouteLoop, UpstreamError, UpstreamTimeout
from verifier.core.llm.accounts import account_headers, explain_subscription
from verifier.core.llm.limits import Priority
from verifier.core.llm.quirks import Concessions, ModelQuirks
from verifier.core.llm.streams import assemble, is_stream, read_json
from verifier.core.llm.upstream import SILENCE_SECONDS, Call, Upstream
from verifier.core.routes.route import Target
from verifier.core.wire.bodies import encode_in_parts
from verifier.core.wire.caching import caches_only_at_marks
from verifier.core.wire.privacy import privacy_in
from verifier.core.wire.protocol import Delta, Frame, Json, Protocol
from verifier.core.wire.protocols import MESSAGES
from verifier.core.wire.question import Feature, Question
from verifier.core.wire.reply import Reply

QUESTION_SECONDS = SILENCE_SECONDS  # an unstreamed call is silent until its end
RETRIES = 2
FIRST_RETRY_SECONDS = 0.5
#: Asked to wait longer than this, a question fails instead: the client is waiting too.
LONGEST_RETRY_SECONDS = 20

#: Writes a question that does without the refused features.
QuestionWriter = Callable[[Set[Feature]], Question]


@dataclass(frozen=True)
class Asking:
    upstream: Upstream
    quirks: ModelQuirks
    target: Target
    build: QuestionWriter
    on_call: Callable[[], None] | None
    on_first_token: Callable[[], None] | None

    async def ask_in(self, protocol: Protocol) -> Reply:
        target, ideal = self.target, self.build(frozenset())
        quirks = self.quirks.of(target, protocol.name, ideal.effort)
        if protocol is MESSAGES:
            quirks.refused.add(Feature.LOGPROBS)
        marks = protocol is MESSAGES or quirks.writes_cache or caches_only_at_marks(target.model)
        concessions = Concessions(quirks)
        retries = 0
        while True:
            refused = frozenset(concessions.refused)
            question = self.build(refused) if refused else ideal
            question = replace(question, max_tokens=concessions.capped(question.max_tokens))
            unused = refused if marks else refused | {Feature.CACHE_MARKS}
            body = protocol.question_body(question, target.model, unused)
            used = question.features - unused
            loses_logprobs = question.logprobs and Feature.STREAMED_LOGPROBS in refused
            if self.on_first_token and Feature.STREAM not in refused and not loses_logprobs:
                body |= protocol.streaming_fields(body, refused)
                used |= {Feature.STREAM, Feature.STREAM_USAGE}
            privacy = concessions.known_fields(privacy_in(protocol.name, target.privacy))
            try:
                async with self._open(protocol, body, privacy) as response:
                    reply = protocol.read(await self._whole(protocol, response), question.prefill)
            except UpstreamError as error:
                # Where the client's own request went, its privacy fields are known to work.
                optional = () if target.account.protocol == protocol.name else privacy
                if concessions.concede(error, used, question.max_tokens, optional):
                    continue
                error = explain_subscription(error, target)
                if (delay := retry_delay(error, retries)) is None:
                    raise error from None
                retries += 1
                await asyncio.sleep(delay)
            else:
                concessions.remember()
                quirks.writes_cache |= reply.usage.cache_write > 0
                # Ignored rather than refused. Some servers give them only to an unstreamed call.
                if question.logprobs and reply.text and not reply.tokens:
                    streamed = Feature.STREAM in used
                    quirks.refused.add(Feature.STREAMED_LOGPROBS if streamed else Feature.LOGPROBS)
                return reply

    def _open(
        self, protocol: Protocol, body: Json, privacy: Json
    ) -> AbstractAsyncContextManager[httpx.Response]:
        call = Call(
            target=self.target,
            protocol=protocol,
            body=encode_in_parts(_with_extras(body, self.target.route.extra_body, privacy)),
            headers=account_headers(self.target.account, protocol),
            query=self.target.account.query,
            priority=Priority.VERDICT,
            total_seconds=QUESTION_SECONDS,
        )
        return self.upstream.open(call, self.on_call)

    async def _whole(self, protocol: Protocol, response: httpx.Response) -> Json:
        if not is_stream(response):
            return await read_json(response)
        notify = self.on_first_token

        def on_frame(frame: Frame, delta: Delta | None) -> None:
            nonlocal notify
            # Anthropic opens its stream once the prompt is cached; others do before reading it.
            if notify and (delta or protocol is MESSAGES):
                notify()
                notify = None

        assembler = protocol.assembler()
        await assemble(response, assembler, on_frame)
        assembler.reply()  # raises if the stream broke off
        return assembler.body()


def _with_extras(body: Json, extras: Json, privacy: Json) -> Json:
    """A route's extra fields win, except over the client's privacy. A null removes a field."""
    body = body | extras
    for name, value in privacy.items():
        old = body.get(name)
        body[name] = old | value if isinstance(old, dict) and isinstance(value, dict) else value
    return {name: value for name, value in body.items() if value is not None}


def retry_delay(error: UpstreamError, retries: int) -> float | None:
    passing = error.status in (408, 409, 429) or error.status >= 500
    hopeless = isinstance(error, UpstreamTimeout) or error.status == RouteLoop.status
    asked = error.retry_after or 0
    if not passing or hopeless or retries >= RETRIES or asked > LONGEST_RETRY_SECONDS:
        return None
    return asked + random.uniform(0.5, 1.0) * FIRST_RETRY_SECONDS * 2.0**retries
