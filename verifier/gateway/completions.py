"""A request for an answer: decides between a tournament and passing through."""

import random
import re
from dataclasses import replace
from functools import partial

from verifier.core.attempts.recognizing import is_from_attempt
from verifier.core.errors import (
    NotAStream,
    UpstreamError,
    UpstreamRefusal,
)
from verifier.core.llm.quirks import Quirks
from verifier.core.llm.upstream import Call
from verifier.core.reasons import Reason
from verifier.core.routes.route import Target
from verifier.core.runs.events import TournamentCalledOff
from verifier.core.wire.bodies import joined_parts
from verifier.core.wire.codec import decode_request
from verifier.core.wire.privacy import privacy_fields
from verifier.core.wire.protocol import Json, Protocol
from verifier.core.wire.refusals import error_message
from verifier.gateway.best_of import answer_with_best
from verifier.gateway.client_request import ClientRequest, NoVerifier
from verifier.gateway.exchange import Exchange
from verifier.gateway.overrides import requested_overrides
from verifier.gateway.parameters import storable_parameters
from verifier.gateway.relay import finish_relayed
from verifier.gateway.shadow import start_shadow
from verifier.services.progress import track_progress
from verifier.services.runtime import Runtime
from verifier.storage.sessions.housekeeping import is_housekeeping
from verifier.storage.sessions.identify import identify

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
    overrides = requested_overrides(exchange.headers, config)
    settings = config.settings_for(caller.session, caller.parent).overridden(overrides)
    target = config.routes.requested(body.get("model") or "", route)
    target = replace(target, account=exchange.account(protocol), privacy=privacy_fields(body))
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
    await _answer(ClientRequest(runtime, exchange, call, body, caller, settings, overrides))


async def _answer(request: ClientRequest) -> None:
    reason, failure = _reason_to_pass(request), None
    if reason is None:
        try:
            verifier = await request.verifier()
        except NoVerifier as error:
            reason, failure = Reason.VERIFIER_UNAVAILABLE, error.failure
        else:
            if verifier:
                return await _hold_tournament(request, verifier)
            reason = Reason.VERIFIER_PAUSED
    with request.open_run(reason=reason, has_content=False) as run:
        if reason is Reason.SHADOW and random.random() * 100 < request.settings.shadow_percent:
            await request.pass_through(run, partial(start_shadow, request, run))
        else:
            await request.pass_through(run, partial(finish_relayed, run, failure))


def _reason_to_pass(request: ClientRequest) -> Reason | None:
    settings, body, caller = request.settings, request.body, request.caller
    call, headers = request.call, request.exchange.headers
    if not settings.enabled:
        own = request.runtime.config.current.overrides_for(caller.session, caller.parent)
        return Reason.SESSION_DISABLED if "enabled" in own else Reason.DISABLED
    if settings.num_candidates < 2:
        return Reason.ONE_CANDIDATE
    if reason := call.protocol.single_call_reason(body):
        return reason
    if is_housekeeping(headers, body):
        return Reason.HOUSEKEEPING
    asks_for_n = "numCandidates" in request.overrides
    if not asks_for_n and is_from_attempt(headers, joined_parts(call.parts), call.protocol, body):
        return Reason.ATTEMPT
    if body.get("temperature") == 0 and not (asks_for_n or settings.candidate_models):
        return Reason.TEMPERATURE_ZERO
    if _quirks(request).unstreamed_runs >= UNSTREAMED_RUNS and not settings.candidate_models:
        return Reason.CANNOT_STREAM
    if request.runtime.budgets.is_spent(caller.session, caller.parent):
        return Reason.BUDGET_SPENT
    return Reason.SHADOW if settings.sampling == "shadow" else None


async def _hold_tournament(request: ClientRequest, verifier: Target) -> None:
    protocol, body, exchange = request.call.protocol, request.body, request.exchange
    targets = await request.candidate_targets()
    run = request.open_run(
        conversation=protocol.conversation(body), parameters=storable_parameters(body, protocol)
    )
    sources = request.sources(run, targets)
    job = request.job(run.record, verifier, sources)
    with run:
        try:
            await answer_with_best(request.runtime, exchange, job, sources, run)
        except UpstreamError as error:
            if exchange.started or not _is_about_streaming(error, body):
                raise
            if isinstance(error, NotAStream) and not job.settings.candidate_models:
                _quirks(request).unstreamed_runs += 1
            run.emit(TournamentCalledOff(Reason.CANNOT_STREAM))
            await request.pass_through(run, partial(finish_relayed, run, None))
        else:
            _quirks(request).unstreamed_runs = 0
        finally:
            track_progress(request.runtime, job)


def _is_about_streaming(error: UpstreamError, body: Json) -> bool:
    """Whether the request would have worked as the client made it."""
    if not isinstance(error, UpstreamRefusal):
        return isinstance(error, NotAStream)
    names_streaming = re.search(r"\bstream", error_message(error.body), re.IGNORECASE)
    return bool(names_streaming) and error.status in (400, 422) and not body.get("stream")


def _quirks(request: ClientRequest) -> Quirks:
    return request.runtime.llm.quirks.of(request.call.target, request.call.protocol.name)
