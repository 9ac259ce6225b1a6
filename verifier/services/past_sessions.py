"""LAV's own sessions as attempts, to rank them or to score their progress."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from channels.db import database_sync_to_async
from django.utils.translation import gettext as _
from msgspec import structs

from verifier.core.attempts.attempt import Attempt
from verifier.core.errors import InvalidRequest
from verifier.core.pipeline.jobs import verifier_for
from verifier.core.routes.route import Target
from verifier.core.runs.record import RunRecord
from verifier.core.settings.groups import MAX_CANDIDATES, Settings
from verifier.core.wire.privacy import privacy_fields
from verifier.services.runtime import Runtime
from verifier.storage.config.store import check_session_id
from verifier.storage.keys.requester import own_session
from verifier.storage.story.transcript import attempt_in, transcript_of


class PastSession(NamedTuple):
    attempt: Attempt
    run_ids: dict[int, str]  # by the number of their step
    last_run: RunRecord


async def past_session(runtime: Runtime, session: str, field: str = "session") -> PastSession:
    check_session_id(session)
    await runtime.recorder.flush()
    if past := await database_sync_to_async(_load)(own_session(session)):
        return past
    raise InvalidRequest({field: _("This session has no steps whose content was stored.")})


async def session_attempts(
    runtime: Runtime, sessions: object
) -> tuple[list[Attempt], list[RunRecord]]:
    """Also returns the last run of each."""
    if not (isinstance(sessions, list) and 0 < len(sessions) <= MAX_CANDIDATES):
        raise InvalidRequest({"sessions": _("Give 1 to %s ids of sessions.") % MAX_CANDIDATES})
    past = [await past_session(runtime, s, f"sessions[{i}]") for i, s in enumerate(sessions)]
    return [each.attempt for each in past], [each.last_run for each in past]


def verifier_beside(runtime: Runtime, settings: Settings, runs: Sequence[RunRecord]) -> Target:
    """As for these runs' own requests: on their route by default, and with their privacy fields."""
    routes = runtime.config.current.routes
    request = next(
        (routes.target(r.model, r.route) for r in runs if r.route in routes.routes), None
    )
    privacy = {name: v for run in runs for name, v in privacy_fields(run.parameters).items()}
    return replace(verifier_for(routes, settings, request), privacy=privacy)


def _load(session: str) -> PastSession | None:
    entries = transcript_of(session)
    runs = [entry.run for entry in entries if entry.run]
    if not runs:
        return None
    attempt, run_ids = attempt_in(entries)
    return PastSession(structs.replace(attempt, name=session), run_ids, runs[-1])
