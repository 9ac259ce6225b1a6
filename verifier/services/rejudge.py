"""Judges a past run's candidates again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from django.http import QueryDict
from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest, LavError
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.llm.client import LlmClient
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.sources import OnDelta, Source
from verifier.core.routes.route import LOCAL
from verifier.core.runs.record import TOURNAMENT, CandidateRecord, CheckReport, RunRecord
from verifier.core.settings.declaration import SETTINGS
from verifier.core.settings.groups import Settings
from verifier.core.wire.privacy import privacy_fields
from verifier.core.wire.protocols import PROTOCOLS
from verifier.core.wire.reply import Finish, Reply
from verifier.services.jobs import make_job
from verifier.services.runtime import Runtime

#: The settings that the form offers. The rest stay as the run had them.
FIELDS = ("verifierModel", "criteria", "scoring", "schedule")
_NOT_FOR_JUDGING = ("enabled", "numCandidates", "candidateModels")


class Recalled(Source):
    """One that did not complete fails again, so that the others keep their numbers."""

    def __init__(self, candidate: CandidateRecord) -> None:
        self.label = candidate.model
        self.report = candidate.checks or CheckReport()
        self._candidate = candidate

    async def produce(self, llm: LlmClient, index: int, on_delta: OnDelta) -> Reply:
        candidate = self._candidate
        if candidate.state != "complete":
            unfinished = Failure(
                "unfinished", gettext_noop("It did not complete in the first run.")
            )
            raise LavError.of(candidate.failure or unfinished)
        # Without usage: the first run paid for these tokens.
        finish = cast(Finish, candidate.finish)
        said = (candidate.text, candidate.reasoning, candidate.tool_calls)
        return Reply(*said, finish, refusal=candidate.refusal)


def can_rejudge(run: RunRecord) -> bool:
    complete = sum(c.state == "complete" and not c.failed_checks for c in run.candidates)
    return run.kind == TOURNAMENT and run.outcome != "running" and run.has_content and complete > 1


def initial_values(run: RunRecord) -> dict[str, str]:
    local = run.verifier_route == LOCAL
    values = {key: run.settings.get(key, SETTINGS[key].default) for key in FIELDS}
    values["verifierModel"] = LOCAL if local else f"{run.verifier_model}@{run.verifier_route}"
    # The record holds what `auto` came to, which may not suit another verifier.
    if values["scoring"] == ("choice" if local else "scores"):
        values["scoring"] = "auto"
    if local and values["schedule"] == "pointwise":
        values["schedule"] = "auto"
    return values


def rejudge_job(runtime: Runtime, run: RunRecord, form: QueryDict) -> Job:
    if not can_rejudge(run):
        why = _("Judging again needs the text of at least two complete candidates.")
        raise InvalidRequest({"run": why})
    kept = {
        key: value
        for key, value in run.settings.items()
        if key in Settings.declared and key not in _NOT_FOR_JUDGING
    }
    initial = initial_values(run)
    typed = {key: form.get(key, "").strip() for key in FIELDS}
    changed = {key: text for key, text in typed.items() if text not in ("", initial[key])}
    return recalled_job(runtime, run, kept | initial | {"verifierProvider": ""}, changed)


def recalled_job(
    runtime: Runtime,
    run: RunRecord,
    inherited: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
) -> Job:
    """Its verdicts keep to the request's format and its privacy fields."""
    job = make_job(
        runtime,
        run.conversation,
        origin="rejudge",
        candidates=[Recalled(candidate) for candidate in run.candidates],
        inherited=inherited,
        overrides=overrides,
        parent=run.id,
        title=run.title,
        protocol=run.protocol,
        parameters=run.parameters,
    )
    job.verifier = replace(job.verifier, privacy=privacy_fields(run.parameters))
    if run.protocol in PROTOCOLS:
        job.requirements = PROTOCOLS[run.protocol].requirements(run.parameters)
    return job
