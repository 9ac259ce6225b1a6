"""Makes jobs from the saved settings and routes, for every caller but the gateway."""

from collections.abc import Mapping, Sequence
from typing import Any

from verifier.core.checks.own import Check
from verifier.core.checks.url import UrlCheck
from verifier.core.pipeline.jobs import Job, build_job
from verifier.core.pipeline.sources import Source
from verifier.core.runs.record import Origin
from verifier.core.runs.run import new_record
from verifier.core.settings.declaration import load_values
from verifier.core.settings.groups import CheckSettings, Settings
from verifier.core.wire.conversation import Conversation
from verifier.services.runtime import Runtime
from verifier.storage.config.store import check_session_id, clean_settings
from verifier.storage.keys.requester import own_session


def make_job(
    runtime: Runtime,
    conversation: Conversation,
    *,
    origin: Origin,
    model: str = "",
    candidates: Sequence[Source] | None = None,
    overrides: Mapping[str, object] | None = None,
    inherited: Mapping[str, object] | None = None,
    session: str = "",
    **record_fields: Any,
) -> Job:
    """Without `candidates`, the job samples them from `model`.

    `inherited` are a past run's settings. Unlike `overrides`, they are not checked again.
    """
    session = own_session(session)
    settings = settings_with(runtime, session, overrides or {}, inherited)
    record = new_record(origin, conversation=conversation, session=session, **record_fields)
    checks = saved_checks(runtime) if settings.enabled and record.is_traffic else []
    routes = runtime.config.current.routes
    return build_job(runtime.llm, routes, settings, record, model, candidates, checks=checks)


def settings_with(
    runtime: Runtime,
    session: str,
    overrides: Mapping[str, object],
    inherited: Mapping[str, object] | None = None,
) -> Settings:
    if session:
        check_session_id(session)
    config = runtime.config.current
    chosen = clean_settings(overrides, "session", config)
    given = {key: value for key, value in chosen.items() if value is not None}
    return config.settings_for(session).overridden(load_values(inherited or {}) | given)


def saved_checks(runtime: Runtime) -> list[Check]:
    url = runtime.config.current.group(CheckSettings).check_url
    return [UrlCheck(runtime.transport, url)] if url else []
