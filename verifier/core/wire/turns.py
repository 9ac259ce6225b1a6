"""Builds a conversation's turns, and tells the user's words from those of an agent's harness."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from verifier.core.wire.conversation import Conversation, Role, Tool, ToolCall, Turn
from verifier.core.wire.question import Part

# Harnesses send their own notes in the user's role, each as a whole part or message.
_HARNESS_TAG = re.compile(
    r"\s*<(system-reminder|task-notification|local-command-\w+|ide_\w+|available-deferred-tools"
    r"|environment_context|user_instructions|turn_aborted|subagent_notification|skill"
    r"|recommended_plugins|goal_blocked|goal_complete)>"
)
_HARNESS_OPENINGS = (
    "# AGENTS.md instructions",
    "[Request interrupted by user",
    "Attached image(s) from tool result",
    "Attached media from tool result",
    "Current runtime context. This snapshot",
    "Current runtime context: none.",
    "Time sampled while preparing turn",
    "You are repeating the exact same tool call",
    "The approval policy changed from",
    "Background subagent ",
)


def turn(
    role: Role, parts: Sequence[Part], calls: Iterable[ToolCall] = (), answers: str = ""
) -> Turn:
    text = "\n\n".join(part.text for part in parts if part.text)
    return Turn(role, text, tuple(p.image for p in parts if p.image), tuple(calls), answers)


def user_turns(parts: Sequence[Part]) -> list[Turn]:
    """A user message: what the harness added as a system turn, then what the user said."""
    notes: list[Part] = []
    said: list[Part] = []
    for part in parts:
        cut = _end_of_notes(part.text)
        if cut:
            notes.append(Part(part.text[:cut].strip()))
            part = Part(part.text[cut:].strip())
        if part.text or part.image:
            said.append(part)
    if notes and notes[-1].text.startswith("Attached "):  # the images are a tool's
        return [turn("system", notes + said)]
    groups: tuple[tuple[Role, list[Part]], ...] = (("system", notes), ("user", said))
    return [turn(role, group) for role, group in groups if group]


def attachment(kind: str) -> Part:
    """Stands for content that the verifier cannot be shown."""
    return Part(f"[{kind or 'attachment'}]")


def conversation_of(turns: Sequence[Turn], tools: Iterable[Tool]) -> Conversation:
    leading = list(takewhile(lambda t: t.role == "system" and not t.images, turns))
    system = "\n\n".join(t.text for t in leading if t.text)
    return Conversation(tuple(turns[len(leading) :]), system, tuple(tools))


def _end_of_notes(text: str) -> int:
    if text.startswith(_HARNESS_OPENINGS):
        return len(text)
    end = 0
    while opening := _HARNESS_TAG.match(text, end):
        closing = f"</{opening[1]}>"
        found = text.find(closing, opening.end())
        if found < 0:
            break
        end = found + len(closing)
    return end
