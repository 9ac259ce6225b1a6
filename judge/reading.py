"""Reads the judge's answer. A score that is missing or out of range is never guessed or clamped."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from judge.judgment import Assessment
from judge.prompts import TAGS
from judge.rewards import STAGES, Scores
from verifier.core.errors import UpstreamError
from verifier.core.i18n import gettext_noop
from verifier.core.wire.reply import Reply
from verifier.core.wire.thinking import outside_thinking
from verifier.storage.files.columns import column_key
from verifier.storage.files.rows import is_storable

_OBJECT_START = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)  # models put line breaks inside strings
_NAMES = {column_key(name): name for name in (*Scores.__struct_fields__, "notes")}


class UnreadableAssessment(UpstreamError):
    code = "unreadable_assessment"


def read_assessment(reply: Reply) -> Assessment:
    # The last object counts: earlier ones are drafts, or quoted from the reply being judged.
    # In an answer that was cut off, any object may be such a draft.
    if reply.finish == "length":
        raise UnreadableAssessment(
            gettext_noop("The judge ran out of tokens before it gave scores.")
        )
    if reply.finish == "filtered":
        raise UnreadableAssessment(gettext_noop("The provider's filter stopped the judge."))
    answers = [found for found in _objects(outside_thinking(reply.text)) if "content" in found]
    if not answers:
        raise UnreadableAssessment(
            gettext_noop("The judge's answer holds no JSON object with scores.")
        )
    answer = answers[-1]
    try:
        scores = msgspec.convert(answer | {"tone": _tone(answer.get("tone"))}, Scores, strict=False)
    except msgspec.ValidationError as error:
        message = gettext_noop("The judge's scores cannot be used.")
        raise UnreadableAssessment(message, detail=str(error)) from None
    notes = _renamed(answer["notes"]) if isinstance(answer.get("notes"), dict) else {}
    return Assessment(
        scores,
        {stage: notes[stage].strip() for stage in STAGES if _is_text(notes.get(stage))},
    )


def read_rewrite(reply: Reply) -> str:
    """Small models copy the prompt's tags, and whatever they held, around their new reply."""
    pieces = re.split(rf"</?(?:{TAGS})>", outside_thinking(reply.text).rpartition("<reply>")[2])
    text = next((piece.strip() for piece in pieces if piece.strip()), "")
    if not text or reply.finish != "stop":
        raise UpstreamError(gettext_noop("The model did not finish a new reply."))
    return text


def _objects(text: str) -> Iterator[dict[str, Any]]:
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
        else:
            yield _renamed(found)


def _renamed(found: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.strip() if isinstance(value, str) else value
        for key, value in found.items()
        if (name := _NAMES.get(column_key(key)))
    }


def _tone(value: object) -> object:
    if value in (1, "1", "1.0"):  # true and 1.0 are equal to 1
        return 1
    return 0 if value in (0, "0", "0.0") else value


def _is_text(value: object) -> bool:
    return isinstance(value, str) and is_storable(value)
