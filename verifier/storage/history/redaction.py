"""What is left of a run when `storeContent` is off."""

from typing import TypeVar

from msgspec.structs import replace

from verifier.core.runs.record import CandidateRecord, RunRecord, VerdictRecord
from verifier.core.verdicts.criteria import preset_name
from verifier.core.wire.conversation import Conversation

Step = TypeVar("Step", CandidateRecord, VerdictRecord)


def without_content(record: RunRecord) -> RunRecord:
    """A copy that keeps nothing that the user or a model wrote."""
    settings = dict(record.settings)
    if "criteria" in settings and (preset := preset_name(settings.pop("criteria"))):
        settings["criteria"] = preset
    return replace(
        record,
        has_content=False,
        title="",
        conversation=Conversation(),
        parameters={},
        detail={},
        settings=settings,
        failure=record.failure and record.failure.redacted(),
        candidates=[
            replace(
                _unwritten(candidate),
                call_draft="",
                tool_calls=(),
                checks=candidate.checks and candidate.checks.redacted(),
            )
            for candidate in record.candidates
        ],
        verdicts=[_unwritten(verdict) for verdict in record.verdicts],
    )


def _unwritten(step: Step) -> Step:
    return replace(step, text="", reasoning="", failure=step.failure and step.failure.redacted())
