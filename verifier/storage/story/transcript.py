"""A whole session in order, with each turn once, although each request repeats the earlier ones."""

from typing import NamedTuple

from verifier.core.attempts.attempt import Attempt, attempt_of
from verifier.core.runs.record import RunRecord
from verifier.core.wire.conversation import Turn
from verifier.storage.history.conversations import messages_up_to
from verifier.storage.history.models import Content
from verifier.storage.history.rows import outlines_of
from verifier.storage.history.writing import chunks
from verifier.storage.story.endings import endings_of
from verifier.storage.story.steps import steps_of


class Entry(NamedTuple):
    turn: Turn
    run: RunRecord | None = None  # for a reply that came through LAV with its content


def reply_of(run: RunRecord) -> Turn | None:
    """What the client got."""
    if run.returned is None or not (run.has_content and run.candidates):
        return None
    answer = run.candidates[run.returned]
    return Turn("assistant", answer.text, tool_calls=answer.tool_calls)


def transcript_of(session: str) -> list[Entry]:
    """It also holds the steps that a compaction has since taken out of the conversation."""
    rows = list(steps_of(session).filter(last_message__isnull=False))
    runs = [run for chunk in chunks(rows) for run in outlines_of(chunk)]
    messages = endings_of(rows)
    system = Content.objects.filter(pk=rows[0].system_id).first() if rows else None
    entries = [Entry(Turn("system", system.value))] if system else []
    seen: set[str | None] = set()
    answered: set[str | None] = set()
    replies: set[object] = set()
    for row, run in zip(rows, runs, strict=True):
        new, key = [], row.last_message_id
        while key and key not in seen:
            if key not in messages:  # steps from before LAV, or ones that passed through
                messages |= messages_up_to([key])
            seen.add(key)
            key, turn = messages.get(key, (None, Turn("system")))  # it may just have been deleted
            # An agent may rewrite earlier turns, so a reply is also known by what it says.
            if turn.role == "assistant" and (key in answered or _identity(turn) in replies):
                break
            new.append(Entry(turn))
        new.reverse()
        if reply := reply_of(run):
            new.append(Entry(reply, run))
            answered.add(row.last_message_id)
        replies.update(_identity(turn) for turn, _ in new if turn.role == "assistant")
        entries += new
    return entries


def attempt_in(entries: list[Entry]) -> tuple[Attempt, dict[int, str]]:
    """The attempt, and the id of the run behind each numbered step that has one."""
    apart = Turn("system")  # keeps two replies in a row from being read as one step
    attempt = attempt_of(each for entry in entries for each in (entry.turn, apart))
    runs = (entry.run for entry in entries if entry.turn.role == "assistant")
    return attempt, {number: run.id for number, run in enumerate(runs, 1) if run}


def _identity(reply: Turn) -> object:
    return tuple((call.id, call.name) for call in reply.tool_calls) or reply.text.strip()
