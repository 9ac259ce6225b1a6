"""Runs played event by event, without a provider."""

import asyncio

from verifier.core.runs import events
from verifier.core.runs.run import new_record
from verifier.core.tournament.schedule import Match
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.protocol import Delta
from verifier.core.wire.reply import Reply


def begin(runtime, candidates=2, origin="gateway", prompt="Which?", **fields):
    run = runtime.engine.open_run(
        new_record(origin, conversation=Conversation.of(prompt), **fields)
    )
    run.emit(events.RunStarted())
    for _ in range(candidates):
        run.emit(events.CandidateAdded("gen"))
    return run


def write(run, index, text="", **more):
    run.emit(events.CandidateGrew(index, Delta(text, **more)))


def complete(run, index, text):
    run.emit(events.CandidateCompleted(index, Reply(text)))


def plan(run, a, b, round="ring"):
    index = len(run.record.verdicts)
    run.emit(events.VerdictPlanned(Match(index, (a, b), round)))
    return index


def finish(run, winner=0):
    run.emit(events.RunFinished("selected", winner))


async def ended(runtime, run_id):
    while (run := await runtime.find_run(run_id)).outcome == "running":  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    return run
