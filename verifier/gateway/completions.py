"""A request for an answer: decides between a tournament and passing through."""

import re
from dataclasses import dataclass, replace

from verifier.core.errors import (
    InvalidRequest,
    LavError,
    NotAStream,
    UpstreamError,
    UpstreamRefusal,
)
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.llm.quirks import Quirks
from verifier.core.llm.upstream import Call
from verifier.core.pipeline.jobs import Job, candidate_targets, verifier_for
from verifier.core.pipeline.sources import SharedRequest
from verifier.core.reasons import Reason
from verifier.core.routes.route import Target
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import Run, new_record
from verifier.core.settings.groups import Settings
from verifier.core.wire.codec import decode_request, encode
from verifier.core.wire.protocol import Json, Protocol
from verifier.core.wire.refusals import error_message
from verifier.gateway.best_of import answer_with_best
from verifier.gateway.exchange import Exchange
from verifier.gateway.parameters import storable_parameters
from verifier.gateway.relay import pass_through
from verifier.services.runtime import Runtime
from verifier.storage.sessions.housekeeping import is_housekeeping
from verifier.storage.sessions.identify import Caller, identify

CANDIDATES_HEADER = "x-lav-candidates"
#: After this many runs in a row in which a model ignored `stream`, its requests pass through.
#: Its candidates cannot be used, but they are billed.
UNSTREAMED_RUNS = 2


async def complete(
    runtime: Runtime, exchange: Exchange, protocol: Protocol, route: str, raw: bytes
) -> None:
    body = decode_request(raw)
    protocol.check(body)
    config = runtime.config.current
    caller = identify(exchange.headers, body)
    settings = _with_header(config.settings_for(caller.session, caller.parent), exchange)
    target = config.routes.target(body.get("model") or "", route)
    target = replace(target, account=exchange.account(protocol))
    await runtime.llm.ensure_ready(target)
    if body.get("stream"):
        exchange.replayer = protocol.replayer(body)
    call = Call(
        target=target,
        protocol=protocol,
        query=exchange.query,
        headers=exchange.upstream_headers,
        body=raw,
    )
    await _Completion(runtime, exchange, call, body, caller, settings).answer()


@dataclass
class _Completion:
    runtime: Runtime
    exchange: Exchange
    call: Call  # as the client made it
    body: Json
    caller: Caller
    settings: Settings

    async def answer(self) -> None:
        reason, failure = self._reason_to_pass(), None
        if reason is None:
            routes = self.runtime.config.current.routes
            try:
                verifier = verifier_for(routes, self.settings, self.call.target)
                await self.runtime.llm.ensure_ready(verifier)
            except LavError as unavailable:
                reason = Reason.VERIFIER_UNAVAILABLE
                failure = unavailable.failure.within(reason, gettext_noop("No verifier."))
            else:
                if self.runtime.engine.breaker.admit(verifier, self.settings):
                    return await self._hold_tournament(verifier)
                reason = Reason.VERIFIER_PAUSED
        with self.runtime.engine.open_run(self._record(reason=reason, has_content=False)) as run:
            await self._pass_through(run, failure)

    def _reason_to_pass(self) -> Reason | None:
        settings, headers = self.settings, self.exchange.headers
        if not settings.enabled:
            config = self.runtime.config.current
            own = "enabled" in config.overrides_for(self.caller.session, self.caller.parent)
            return Reason.SESSION_DISABLED if own else Reason.DISABLED
        if settings.num_candidates < 2:
            return Reason.ONE_CANDIDATE
        if reason := self.call.protocol.single_call_reason(self.body):
            return reason
        if is_housekeeping(headers, self.body):
            return Reason.HOUSEKEEPING
        insists = CANDIDATES_HEADER in headers or settings.candidate_models
        if self.body.get("temperature") == 0 and not insists:
            return Reason.TEMPERATURE_ZERO
        if self._quirks.unstreamed_runs >= UNSTREAMED_RUNS and not settings.candidate_models:
            return Reason.CANNOT_STREAM
        return Reason.BUDGET_SPENT if self.runtime.budget_is_spent else None

    async def _hold_tournament(self, verifier: Target) -> None:
        protocol, body, settings = self.call.protocol, self.body, self.settings
        if settings.candidate_models and protocol.is_bound_to_model(body):
            settings = replace(settings, candidate_models=())
        targets = candidate_targets(self.runtime.config.current.routes, settings, self.call.target)
        for target in targets:
            await self.runtime.llm.ensure_ready(target)
        record = self._record(
            conversation=protocol.conversation(body), parameters=storable_parameters(body, protocol)
        )
        # With the client's idempotency key, a provider would give every candidate one answer.
        headers = {n: v for n, v in self.call.headers.items() if "idempotency" not in n}
        sources = SharedRequest(replace(self.call, headers=headers, body=b""), body).sources(
            targets
        )
        job = Job(record, settings, verifier, sources)
        with self.runtime.engine.open_run(record) as run:
            try:
                await answer_with_best(self.runtime, self.exchange, job, sources, run)
            except UpstreamError as error:
                if self.exchange.started or not self._is_about_streaming(error):
                    raise
                if isinstance(error, NotAStream) and not settings.candidate_models:
                    self._quirks.unstreamed_runs += 1
                record.reason = Reason.CANNOT_STREAM
                await self._pass_through(run)
            else:
                self._quirks.unstreamed_runs = 0

    async def _pass_through(self, run: Run, failure: Failure | None = None) -> None:
        call = self.call
        if self.body.get("model") != call.target.model:
            call = replace(call, body=encode(self.body | {"model": call.target.model}))
        streamed = bool(self.body.get("stream"))
        await pass_through(
            self.runtime, self.exchange, call, run, streamed=streamed, failure=failure
        )

    def _is_about_streaming(self, error: UpstreamError) -> bool:
        """Whether the request would have worked as the client made it."""
        if not isinstance(error, UpstreamRefusal):
            return isinstance(error, NotAStream)
        names_streaming = re.search(r"\bstream", error_message(error.body), re.IGNORECASE)
        return bool(names_streaming) and error.status in (400, 422) and not self.body.get("stream")

    def _record(self, **fields: object) -> RunRecord:
        record = new_record(
            "gateway",
            session=self.caller.session,
            session_parent=self.caller.parent,
            client=self.caller.client,
            protocol=self.call.protocol.name,
            route=self.call.target.route.name,
            model=self.call.target.model,
            **fields,
        )
        self.exchange.run_id = record.id
        return record

    @property
    def _quirks(self) -> Quirks:
        return self.runtime.llm.quirks.of(self.call.target, self.call.protocol.name)


def _with_header(settings: Settings, exchange: Exchange) -> Settings:
    if CANDIDATES_HEADER not in exchange.headers:
        return settings
    kind = Settings.declared["numCandidates"].kind
    try:
        count = kind.clean(kind.parse(exchange.headers[CANDIDATES_HEADER]))
    except ValueError as error:
        raise InvalidRequest({"X-LAV-Candidates": str(error)}) from None
    return replace(settings, num_candidates=count)
