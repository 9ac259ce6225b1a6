"""Picks the best of the answers that a caller supplies."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest
from verifier.core.pipeline.given import read_given
from verifier.core.pipeline.selection import select
from verifier.core.runs.record import Origin
from verifier.core.runs.run import Listener
from verifier.core.settings.groups import Settings
from verifier.services.jobs import make_job
from verifier.services.runtime import Runtime

_OWN_FIELDS = ("prompt", "candidates", "session")


async def select_given(
    runtime: Runtime, body: Mapping[str, Any], origin: Origin, listeners: Iterable[Listener] = ()
) -> dict[str, Any]:
    """`body` holds `prompt` and `candidates`, and may hold `session` and any verifier setting."""
    known = (*_OWN_FIELDS, *Settings.declared)
    problems = {key: _("No such field.") for key in body if key not in known}
    try:
        conversation, candidates = read_given(body.get("prompt"), body.get("candidates"))
    except InvalidRequest as error:
        problems |= error.fields
    if problems:
        raise InvalidRequest(problems)
    job = make_job(
        runtime,
        conversation,
        origin=origin,
        candidates=candidates,
        overrides={key: body[key] for key in body if key not in _OWN_FIELDS},
        session=body.get("session") or "",
    )
    job.listeners += listeners
    await runtime.llm.ensure_ready(job.verifier)
    record = await select(runtime.engine, job)
    return {
        "winner": record.winner,
        "ranking": record.ranking,
        "scores": record.scores,
        "run": record.id,
        "outcome": record.outcome,
        "error": record.error or None,
    }
