"""What is left of a run when `storeContent` is off."""

import re
from typing import TypeVar

from msgspec.structs import replace

from verifier.core.runs.record import CandidateRecord, RunRecord, VerdictRecord
from verifier.core.verdicts.criteria import PRESETS
from verifier.core.wire.conversation import Conversation

_OWN_WORDS = re.compile(
    r"(A verdict failed\. |No verifier\. |Only one candidate completed\. )?"
    r"(The (route “[\w.-]+”|verifier|deadline)[^:“]*|Internal error: \w+\.)"
)
_WITHHELD = "The error's text was not stored, since it may quote the conversation."

Step = TypeVar("Step", CandidateRecord, VerdictRecord)


def without_content(record: RunRecord) -> RunRecord:
    """A copy that keeps nothing that the user or a model wrote."""
    return replace(
        record,
        has_content=False,
        title="",
        conversation=Conversation(),
        parameters={},
        detail={},
        settings={
            key: value
            for key, value in record.settings.items()
            if key != "criteria" or value in PRESETS
        },
        error=without_quotes(record.error),
        candidates=[
            replace(_unwritten(candidate), call_draft="", tool_calls=())
            for candidate in record.candidates
        ],
        verdicts=[_unwritten(verdict) for verdict in record.verdicts],
    )


def _unwritten(step: Step) -> Step:
    return replace(step, text="", reasoning="", error=without_quotes(step.error))


def without_quotes(error: str) -> str:
    """A provider's error may quote the prompt or an answer, so only LAV's own opening is kept."""
    opening = _OWN_WORDS.match(error)
    if not error or (opening and opening.end() == len(error)):
        return error
    return f"{opening[0].rstrip('.')}. {_WITHHELD}" if opening else _WITHHELD
