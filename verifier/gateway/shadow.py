"""Holds a request's tournament for the record, after it has passed through."""

from contextlib import ExitStack

from verifier.core.errors import LavError
from verifier.core.pipeline.selection import select_in
from verifier.core.pipeline.sources import Given
from verifier.core.runs.events import ShadowStarted
from verifier.core.runs.run import Run, as_title
from verifier.gateway.client_request import ClientRequest
from verifier.gateway.parameters import storable_parameters
from verifier.gateway.relay import finish_relayed
from verifier.gateway.relayed import Relayed
from verifier.services.progress import track_progress


def start_shadow(request: ClientRequest, run: Run, relayed: Relayed) -> None:
    """The run stays open, whether or not the client is still there."""
    held = ExitStack()
    held.enter_context(run)

    async def hold() -> None:
        with held:
            await _hold_tournament(request, run, relayed)

    request.runtime.spawn(hold(), key=run.record.id)


async def _hold_tournament(request: ClientRequest, run: Run, relayed: Relayed) -> None:
    protocol, body = request.call.protocol, request.body
    try:
        first, conversation = relayed.reply(), protocol.conversation(body)
        targets = await request.candidate_targets()
        verifier = await request.verifier()
    except LavError as error:
        return finish_relayed(run, error.failure.redacted(), relayed)
    if verifier is None:
        return finish_relayed(run, None, relayed)
    title, parameters = as_title(conversation.task), storable_parameters(body, protocol)
    run.emit(ShadowStarted(conversation, title, parameters, relayed.first_bytes))
    sources = [Given(first), *request.sources(run, targets)[1:]]
    job = request.job(run.record, verifier, sources)
    await select_in(run, request.runtime.engine, job)
    track_progress(request.runtime, job)
