"""The line under a run's title in the list, and the marks on the words that were searched for."""

import re
from typing import NamedTuple

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from verifier.core.actions.wording import describe_reply
from verifier.core.runs.record import CandidateRecord, RunRecord
from verifier.storage.history.labels import explain
from verifier.storage.history.words import answer_text, pieces_of, texts_of

LENGTH = 160
LEAD_IN = 30
# Fences, headings, bold and code spans, which only clutter a single line.
_MARKDOWN = re.compile(r"^(?:```\w*|#{1,6} )|(\*\*|`)(\S[^\n]*?)\1", re.MULTILINE)


class Excerpts(NamedTuple):
    title: SafeString
    line: SafeString


def pattern_for(query: str) -> re.Pattern[str] | None:
    pieces = sorted(set(pieces_of(query)), key=len, reverse=True)
    return re.compile(f"({'|'.join(map(re.escape, pieces))})", re.IGNORECASE) if pieces else None


def excerpts_of(record: RunRecord, searched: re.Pattern[str] | None) -> Excerpts:
    line = _around_match(record, searched) if searched else ""
    title, gist = record.title, _gist(record)
    returned = _returned(record)
    if returned and returned.tool_calls:  # all of an agent's steps have the same task
        title = describe_reply(returned.text, returned.tool_calls)
        gist = record.title if _is_sound(record) else gist
    return Excerpts(_marked(title, searched), _marked(line or gist, searched))


def _returned(record: RunRecord) -> CandidateRecord | None:
    if record.returned is None or not record.candidates:
        return None
    return record.candidates[record.returned]


def _is_sound(record: RunRecord) -> bool:
    return record.outcome in ("selected", "skipped") and not record.low_scores


def _gist(record: RunRecord) -> str:
    """The answer that was returned, or else why there was no verified one."""
    if _is_sound(record) and (returned := _returned(record)):
        opening = answer_text(returned)[: 2 * LENGTH]
        return _MARKDOWN.sub(r"\2", opening) or explain(record)
    return record.error[:LENGTH] if record.outcome == "failed" else explain(record)


def _around_match(record: RunRecord, searched: re.Pattern[str]) -> str:
    for text in texts_of(record):
        if text != record.title and (found := searched.search(text)):
            start = max(0, found.start() - LEAD_IN)
            return "…" * bool(start) + text[start : start + LENGTH]
    return ""


def _marked(text: str, searched: re.Pattern[str] | None) -> SafeString:
    parts = map(escape, searched.split(text) if searched else [text])
    return mark_safe("".join(f"<mark>{p}</mark>" if i % 2 else p for i, p in enumerate(parts)))
