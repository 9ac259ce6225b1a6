"""Makes jobs from the saved settings and routes, for every caller but the gateway."""

from collections.abc import Mapping, Sequence
from typing import Any

from verifier.core.pipeline.jobs import (
    Job,
    build_job,
)
from verifier.core.pipeline.sources import Source
from verifier.core.runs.record import Origin
from verifier.core.runs.run import new_record
from verifier.core.wire.conversation import Conversation
from verifier.services.runtime import Runtime
from verifier.storage.config.store import check_session_id, clean_settings


def make_job(
    runtime: Runtime,
    conversation: Conversation,
    *,
    origin: Origin,
    model: str = "",
    candidates: Sequence[Source] | None = None,
    overrides: Mapping[str, object] | None = None,
    session: str = "",
    **record_fields: Any,
) -> Job:
    """Without `candidates`, the job samples them from `model`."""
    if session:
        check_session_id(session)
    config = runtime.config.current
    chosen = clean_settings(overrides or {}, "session", config)
    settings = config.settings_for(session).overridden(
        {key: value for key, value in chosen.items() if value is not None}
    )
    record = new_record(origin, conversation=conversation, session=session, **record_fields)
    return build_job(runtime.llm, config.routes, settings, record, model, candidates)
