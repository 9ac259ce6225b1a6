"""Scores the progress of a trajectory that a caller supplies, a past session, or a live one."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from channels.db import database_sync_to_async

from verifier.core.attempts.attempt import attempt_of
from verifier.core.attempts.progress import read_steps, score_progress
from verifier.core.attempts.ranking import task_of
from verifier.core.errors import InvalidRequest
from verifier.core.pipeline.jobs import Job
from verifier.core.runs.record import Origin, RunRecord
from verifier.core.runs.run import new_record
from verifier.core.wire.conversation import Conversation
from verifier.services.jobs import settings_with
from verifier.services.past_sessions import past_session, verifier_beside
from verifier.services.runtime import Runtime
from verifier.services.select import split_settings, task_in
from verifier.storage.keys.requester import own_session
from verifier.storage.story.steps import steps_of
from verifier.storage.story.transcript import reply_of

_OWN_FIELDS = ("task", "prompt", "steps", "attempt", "session")


async def progress_given(
    runtime: Runtime, body: Mapping[str, Any], origin: Origin
) -> dict[str, Any]:
    """`body` has `steps` or `attempt`, or else a `session` to score, and any verifier setting."""
    record, numbers, work = await prepare_scoring(runtime, body, origin)
    await work()
    steps = [numbers.get(name) or int(name) for name in record.progress]
    return {"steps": steps, "scores": list(record.progress.values()), "run": record.id}


async def prepare_scoring(
    runtime: Runtime, body: Mapping[str, Any], origin: Origin
) -> tuple[RunRecord, dict[str, int], Callable[[], Awaitable[None]]]:
    """The run to be, the numbers of a session's steps by their runs' ids, and the work to do."""
    overrides, problems = split_settings(body, _OWN_FIELDS)
    if problems:
        raise InvalidRequest(problems)
    session = own_session(body.get("session") or "")
    settings = settings_with(runtime, session, overrides)
    field = "attempt" if "attempt" in body else "steps"
    if session and field not in body:
        attempt, run_ids, last_run = await past_session(runtime, session)
        runs = [last_run]
    else:
        attempt = await asyncio.to_thread(read_steps, body.get(field, []), field)
        run_ids, runs = {}, []
    verifier = verifier_beside(runtime, settings, runs)
    await runtime.llm.ensure_ready(verifier)
    task = Conversation.of(task_of([attempt], task_in(body)))
    record = _record(origin, task, session, *runs)
    work = partial(score_progress, runtime.engine, record, verifier, settings, attempt, run_ids)
    return record, {run_id: number for number, run_id in run_ids.items()}, work


def track_progress(runtime: Runtime, job: Job) -> None:
    """Call when a session's step has been answered. Any scoring happens in the background."""
    if job.settings.track_progress and job.record.session and reply_of(job.record):
        runtime.spawn(_track(runtime, job), key=f"progress of {job.record.id}")


async def _track(runtime: Runtime, job: Job) -> None:
    """It reads the request itself, so it works with `storeContent` off too."""
    step = job.record
    await runtime.recorder.flush()
    earlier = steps_of(step.session).filter(created__lt=step.created)
    number = await database_sync_to_async(earlier.count)() + 1
    reply = reply_of(step)
    if number % job.settings.track_progress or not reply:
        return
    attempt = await asyncio.to_thread(attempt_of, [*step.conversation.turns, reply])
    record = _record(step.origin, Conversation.of(attempt.task), step.session, step)
    names = {attempt.step_count: step.id}
    await score_progress(runtime.engine, record, job.verifier, job.settings, attempt, names)


def _record(
    origin: Origin, task: Conversation, session: str, step: RunRecord | None = None
) -> RunRecord:
    """A session takes its client and parent from its latest run, so this one repeats them."""
    known = {"client": step.client, "session_parent": step.session_parent} if step else {}
    return new_record(origin, conversation=task, session=session, **known)
