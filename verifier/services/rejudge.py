"""Judges a past run's candidates again."""

from typing import cast

from django.http import QueryDict
from django.utils.translation import gettext as _

from verifier.core.errors import LavError
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.core.llm.client import LlmClient
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.sources import OnDelta, Source
from verifier.core.routes.route import LOCAL
from verifier.core.runs.record import TOURNAMENT, CandidateRecord, RunRecord
from verifier.core.settings.declaration import SETTINGS
from verifier.core.settings.groups import Settings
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
        return Reply(candidate.text, candidate.reasoning, candidate.tool_calls, finish)


def can_rejudge(run: RunRecord) -> bool:
    complete = sum(candidate.state == "complete" for candidate in run.candidates)
    return run.kind == TOURNAMENT and run.outcome != "running" and run.has_content and complete > 1


def initial_values(run: RunRecord) -> dict[str, str]:
    local = run.verifier_route == LOCAL
    values = {key: run.settings.get(key, SETTINGS[key].default) for key in FIELDS}
    values["verifierModel"] = LOCAL if local else f"{run.verifier_model}@{run.verifier_route}"
    # The record holds what `auto` came to, which may not suit another verifier.
    if values["scoring"] == ("choice" if local else "scores"):
        values["scoring"] = "auto"
    return values


def rejudge_job(runtime: Runtime, run: RunRecord, form: QueryDict) -> Job:
    if not can_rejudge(run):
        raise LavError(_("Judging again needs the text of at least two complete candidates."))
    kept = {
        key: value
        for key, value in run.settings.items()
        if key in Settings.declared and key not in _NOT_FOR_JUDGING
    }
    chosen = {key: form.get(key, "").strip() or old for key, old in initial_values(run).items()}
    return make_job(
        runtime,
        run.conversation,
        origin="rejudge",
        candidates=[Recalled(candidate) for candidate in run.candidates],
        overrides=kept | chosen | {"verifierProvider": ""},
        parent=run.id,
        title=run.title,
    )
