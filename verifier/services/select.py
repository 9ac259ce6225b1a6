"""Picks the best of the answers that a caller supplies."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest
from verifier.core.pipeline.selection import select
from verifier.core.pipeline.sources import Given
from verifier.core.runs.record import Origin
from verifier.core.runs.run import Listener
from verifier.core.settings.groups import MAX_CANDIDATES, Settings
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.protocols import CHAT
from verifier.core.wire.reply import Reply
from verifier.services.jobs import make_job
from verifier.services.runtime import Runtime

_OWN_FIELDS = ("prompt", "candidates", "session")


async def select_given(
    runtime: Runtime, body: Mapping[str, Any], origin: Origin, listeners: Iterable[Listener] = ()
) -> dict[str, Any]:
    """`body` holds `prompt` and `candidates`, and may hold `session` and any verifier setting."""
    if problems := _problems(body):
        raise InvalidRequest(problems)
    job = make_job(
        runtime,
        conversation_of(body["prompt"]),
        origin=origin,
        candidates=[Given(Reply(text)) for text in body["candidates"]],
        overrides={key: body[key] for key in body if key not in _OWN_FIELDS},
        session=body.get("session") or "",
    )
    job.listeners += listeners
    await runtime.llm.ensure_ready(job.verifier)
    record = await select(runtime.engine, job)
    scores = {standing.candidate: standing.score for standing in record.standings}
    return {
        "winner": record.winner,
        "ranking": sorted(scores, key=lambda index: index != record.winner),
        "scores": [scores.get(index) for index in range(len(record.candidates))],
        "run": record.id,
        "outcome": record.outcome,
        "error": record.error or None,
    }


def conversation_of(prompt: str | list[Any]) -> Conversation:
    """A prompt is the user's words, or a list of Chat Completions messages."""
    if isinstance(prompt, str):
        return Conversation.of(prompt)
    try:
        return CHAT.conversation({"messages": prompt})
    except InvalidRequest as error:
        renamed = {name.replace("messages", "prompt", 1): why for name, why in error.fields.items()}
        raise InvalidRequest(renamed) from None


def _problems(body: Mapping[str, Any]) -> dict[str, str]:
    problems = {
        key: _("No such field.") for key in body if key not in (*_OWN_FIELDS, *Settings.declared)
    }
    prompt, candidates = body.get("prompt"), body.get("candidates")
    if not (prompt.strip() if isinstance(prompt, str) else isinstance(prompt, list) and prompt):
        problems["prompt"] = _("Must be text, or a list of chat messages.")
    if not isinstance(candidates, list) or not 0 < len(candidates) <= MAX_CANDIDATES:
        problems["candidates"] = _("Give 1 to %s candidates.") % MAX_CANDIDATES
    else:
        for index, text in enumerate(candidates):
            if not isinstance(text, str):
                problems[f"candidates[{index}]"] = _("Must be text.")
    return problems
