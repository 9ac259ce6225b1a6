"""A run's parts in OpenTelemetry's GenAI conventions. What they lack is under `lav.`."""

from typing import Any

import msgspec

from verifier.core.runs.record import CandidateRecord, RunRecord, VerdictRecord
from verifier.core.wire.reply import Usage

Attributes = dict[str, Any]

#: Spans wait in memory for the collector, which also has a limit on their size.
LONGEST_TEXT = 16_000


def of_run(run: RunRecord) -> Attributes:
    """Tokens are on the calls alone, so that a sum over spans counts them once."""
    return {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.workflow.name": f"lav.{run.kind}",
        "gen_ai.conversation.id": run.session,
        "lav.run": run.id,
        "lav.origin": run.origin,
        "lav.client_key": run.client_key,
        "lav.outcome": run.outcome,
        "lav.reason": str(run.reason),
        "lav.stop": run.stop,
        "lav.winner": run.winner,
    }


def of_call(route: str, model: str, usage: Usage) -> Attributes:
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": route,
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": usage.input,
        "gen_ai.usage.output_tokens": usage.output,
        "gen_ai.usage.cache_read.input_tokens": usage.cached or None,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write or None,
    }


def of_candidate(run: RunRecord, candidate: CandidateRecord) -> Attributes:
    # One that the caller supplied took no call.
    call = of_call(run.route, candidate.model, candidate.usage) if candidate.model else {}
    return call | {
        "gen_ai.response.finish_reasons": [candidate.finish] if candidate.finish else None,
        "lav.candidate": candidate.index,
        "lav.state": candidate.state,
        "lav.score": run.scores[candidate.index],
    }


def of_verdict(run: RunRecord, verdict: VerdictRecord) -> Attributes:
    return of_call(run.verifier_route, run.verifier_model, verdict.usage) | {
        "lav.verdict": verdict.index,
        "lav.state": verdict.state,
        "lav.candidates": verdict.candidates,
        "lav.rewards": [float(reward) for reward in verdict.rewards] or None,
    }


def prompt_of(run: RunRecord) -> Attributes:
    """Only the latest user message: an agent's whole conversation can be megabytes."""
    message = {"role": "user", "parts": _text_parts(run.conversation.task)}
    return {"gen_ai.input.messages": _json([message])}


def answer_of(step: CandidateRecord | VerdictRecord) -> Attributes:
    parts, finish = _text_parts(step.text), "stop"
    if isinstance(step, CandidateRecord):
        finish = step.finish or "error"
        parts += [
            {
                "type": "tool_call",
                "id": c.id,
                "name": c.name,
                "arguments": c.arguments[:LONGEST_TEXT],
            }
            for c in step.tool_calls
        ]
    message = {"role": "assistant", "parts": parts, "finish_reason": finish}
    return {"gen_ai.output.messages": _json([message])}


def _text_parts(text: str) -> list[dict[str, str]]:
    return [{"type": "text", "content": text[:LONGEST_TEXT]}] if text else []


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
