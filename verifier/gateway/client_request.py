"""A client's request for an answer, and the run, calls and job that are made from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from verifier.core.errors import LavError
from verifier.core.i18n import gettext_noop
from verifier.core.llm.upstream import Call
from verifier.core.pipeline.jobs import Job, candidate_targets, verifier_for
from verifier.core.pipeline.sources import Sampled, SharedRequest, Source
from verifier.core.reasons import Reason
from verifier.core.routes.route import Target
from verifier.core.runs.events import RequestTranslated
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import Run, new_record
from verifier.core.settings.groups import Settings
from verifier.core.wire.codec import encode
from verifier.core.wire.protocol import Json
from verifier.gateway.exchange import Exchange
from verifier.gateway.relay import pass_through
from verifier.gateway.relayed import Relayed
from verifier.services.jobs import saved_checks
from verifier.services.runtime import Runtime
from verifier.storage.sessions.identify import Caller


class NoVerifier(LavError):
    code = Reason.VERIFIER_UNAVAILABLE.value


@dataclass
class ClientRequest:
    runtime: Runtime
    exchange: Exchange
    call: Call  # as the client made it
    body: Json
    caller: Caller
    settings: Settings
    overrides: Mapping[str, object]  # the settings that its headers gave

    def open_run(self, **fields: object) -> Run:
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
        run = self.runtime.engine.open_run(record)
        self.exchange.record = record
        return run

    async def pass_through(self, run: Run, on_answered: Callable[[Relayed], None]) -> None:
        call = self._call_in(run)
        if self.body.get("model") != call.target.model:
            call = replace(call, body=encode(self.body | {"model": call.target.model}))
        await pass_through(self.runtime, self.exchange, call, self.body, run, on_answered)

    async def verifier(self) -> Target | None:
        """None while it is paused. Raises NoVerifier."""
        routes = self.runtime.config.current.routes
        try:
            verifier = verifier_for(routes, self.settings, self.call.target)
            await self.runtime.llm.ensure_ready(verifier)
        except LavError as error:
            raise NoVerifier(gettext_noop("No verifier."), cause=error.failure) from None
        return verifier if self.runtime.engine.breaker.admit(verifier, self.settings) else None

    async def candidate_targets(self) -> list[Target]:
        if self.settings.candidate_models and self.call.protocol.is_bound_to_model(self.body):
            self.settings = replace(self.settings, candidate_models=())
        routes = self.runtime.config.current.routes
        targets = candidate_targets(routes, self.settings, self.call.target)
        for target in targets:
            await self.runtime.llm.ensure_ready(target)
        return targets

    def sources(self, run: Run, targets: Sequence[Target]) -> list[Sampled]:
        # With the client's idempotency key, a provider would give every candidate one answer.
        headers = {n: v for n, v in self.call.headers.items() if "idempotency" not in n}
        call = replace(self._call_in(run), headers=headers)
        return SharedRequest(call, self.body).sources(targets)

    def job(self, record: RunRecord, verifier: Target, sources: Sequence[Source]) -> Job:
        return Job(
            record,
            self.settings,
            verifier,
            sources,
            requirements=self.call.protocol.requirements(self.body),
            checks=saved_checks(self.runtime),
        )

    def _call_in(self, run: Run) -> Call:
        def note(protocol: str, dropped: tuple[str, ...]) -> None:
            run.emit(RequestTranslated(protocol, dropped))

        return replace(self.call, on_translated=note)
