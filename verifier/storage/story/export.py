"""A session as one file in ATIF, the Agent Trajectory Interchange Format of Harbor."""

from contextlib import suppress

from django.utils.translation import gettext as _

from verifier.core.errors import NotFound
from verifier.core.runs.record import RunRecord
from verifier.core.wire.codec import decode
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.protocol import Json
from verifier.core.wire.reply import Usage
from verifier.storage.story.steps import progress_of
from verifier.storage.story.transcript import transcript_of

SCHEMA_VERSION = "ATIF-v1.6"


def atif_of(session: str) -> Json:
    entries, progress = transcript_of(session), progress_of(session)
    runs = [entry.run for entry in entries if entry.run]
    if not runs:
        raise NotFound(_("This session has no steps whose content was stored."))
    steps: list[Json] = []
    callers: dict[str, Json] = {}
    for turn, run in entries:
        if turn.role == "tool" and turn.tool_call_id in callers:
            observation = callers[turn.tool_call_id].setdefault("observation", {"results": []})
            observation["results"].append(
                {"source_call_id": turn.tool_call_id, "content": turn.text}
            )
            continue
        source = {"assistant": "agent", "user": "user"}.get(turn.role, "system")
        step: Json = {"step_id": len(steps) + 1, "source": source, "message": turn.text}
        if turn.tool_calls:
            step["tool_calls"] = list(map(_call, turn.tool_calls))
            callers |= {call.id: step for call in turn.tool_calls}
        steps.append(step)
        if run:
            step |= _facts(run, progress.get(run.id))
    totals = _metrics(sum((run.usage for run in runs), Usage()))
    return {
        "schema_version": SCHEMA_VERSION,
        "session_id": session,
        "agent": {"name": runs[0].client or "unknown", "version": "unknown"},
        "steps": steps,
        "final_metrics": {f"total_{name}": count for name, count in totals.items()},
    }


def _call(call: ToolCall) -> Json:
    arguments = None
    with suppress(ValueError):
        arguments = decode(call.arguments)
    if not isinstance(arguments, dict):  # the format takes only an object
        arguments = {"input": call.arguments}
    return {"tool_call_id": call.id, "function_name": call.name, "arguments": arguments}


def _facts(run: RunRecord, progress: float | None) -> Json:
    return {
        "timestamp": run.created.isoformat(),
        "model_name": run.model,
        "metrics": _metrics(run.usage),
        "extra": {"lav": {"run": run.id, "outcome": run.outcome, "progress": progress}},
    }


def _metrics(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "cached_tokens": usage.cached,
    }
