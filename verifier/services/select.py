"""Picks the best of the answers or attempts that a caller supplies."""

import asyncio
from collections.abc import Container, Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _
from msgspec.structs import astuple

from verifier.core.attempts.ranking import attempts_job, shown_in
from verifier.core.attempts.reading import read_attempts
from verifier.core.errors import InvalidRequest
from verifier.core.pipeline.given import read_given
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.selection import select
from verifier.core.runs.record import Origin, RunRecord
from verifier.core.runs.run import Listener
from verifier.core.settings.groups import Settings
from verifier.services.jobs import make_job, settings_with
from verifier.services.past_sessions import session_attempts, verifier_beside
from verifier.services.runtime import Runtime
from verifier.storage.keys.requester import own_session

_SOURCES = ("candidates", "attempts", "sessions")
_OWN_FIELDS = ("prompt", "task", "session", *_SOURCES)


async def select_given(
    runtime: Runtime, body: Mapping[str, Any], origin: Origin, listeners: Iterable[Listener] = ()
) -> dict[str, Any]:
    job = await selection_job(runtime, body, origin)
    job.listeners += listeners
    await runtime.llm.ensure_ready(job.verifier)
    return result_of(await select(runtime.engine, job))


async def selection_job(runtime: Runtime, body: Mapping[str, Any], origin: Origin) -> Job:
    """`body` has one of `_SOURCES`, and may have `prompt`, `session` and any verifier setting."""
    overrides, problems = split_settings(body, _OWN_FIELDS)
    session, prompt = own_session(body.get("session") or ""), task_in(body)
    # Models that call the MCP tool may fill the unused fields with empty lists.
    given = [name for name in _SOURCES if body.get(name)] or [n for n in _SOURCES if n in body][:1]
    if len(given) > 1:
        problems[given[-1]] = _("Give only one of: %s.") % ", ".join(_SOURCES)
    if given in (["attempts"], ["sessions"]) and not problems:
        settings = settings_with(runtime, session, overrides)
        runs: list[RunRecord] = []
        if given == ["attempts"]:
            attempts = await asyncio.to_thread(read_attempts, body["attempts"])
        else:
            attempts, runs = await session_attempts(runtime, body["sessions"])
        verifier = verifier_beside(runtime, settings, runs)
        return await asyncio.to_thread(
            attempts_job, verifier, settings, attempts, origin, prompt, session=session
        )
    try:
        if given in ([], ["candidates"]):
            conversation, candidates = read_given(prompt, body.get("candidates"))
    except InvalidRequest as error:
        problems |= error.fields
    if problems:
        raise InvalidRequest(problems)
    return make_job(
        runtime,
        conversation,
        origin=origin,
        candidates=candidates,
        overrides=overrides,
        session=session,
    )


def split_settings(
    body: Mapping[str, Any], own: Container[str]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings in a request's body, and a problem for each field that is not known."""
    others = {key: value for key, value in body.items() if key not in own}
    return others, {key: _("No such field.") for key in others if key not in Settings.declared}


def task_in(body: Mapping[str, Any]) -> object:
    return body.get("task") or body.get("prompt")


def result_of(record: RunRecord) -> dict[str, Any]:
    result = {
        "winner": record.winner,
        "ranking": record.ranking,
        "scores": record.scores,
        "run": record.id,
        "outcome": record.outcome,
        "error": record.error or None,
    }
    attempts = [
        {
            "tokens": fitted.total_tokens,
            "keptTokens": fitted.kept_tokens,
            "omittedSteps": fitted.omitted_steps,
            "defects": [defect.code for defect in defects],
        }
        for fitted, defects in map(astuple, shown_in(record))
    ]
    return result | {"attempts": attempts} if attempts else result
