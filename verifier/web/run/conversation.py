"""A conversation in pieces, so that 400 turns or megabytes of images cost a page nothing."""

import base64
import re
from dataclasses import dataclass

from verifier.core.wire.conversation import Conversation, ToolCall, Turn

NEWEST_TURNS = 2
TURNS_AT_ONCE = 40
PREVIEW_LENGTH = 2_000

# Not SVG, which can hold scripts.
_INLINE_IMAGE = re.compile(r"data:(image/(?:png|jpe?g|gif|webp|avif));base64,", re.IGNORECASE)


@dataclass(frozen=True)
class Gap:
    """Turns that are left out until someone asks for them."""

    start: int
    end: int

    @property
    def count(self) -> int:
        return self.end - self.start


@dataclass(frozen=True)
class ShownTurn:
    index: int
    turn: Turn
    whole: bool = False

    @property
    def text(self) -> str:
        return self._preview(self.turn.text)

    @property
    def calls(self) -> list[ToolCall]:
        calls = self.turn.tool_calls
        return [ToolCall(c.id, c.name, self._preview(c.readable_arguments)) for c in calls]

    @property
    def is_cut(self) -> bool:
        texts = [self.turn.text, *(call.readable_arguments for call in self.turn.tool_calls)]
        return any(self._preview(text) != text for text in texts)

    @property
    def images(self) -> list[str | None]:
        """None for an image that LAV can serve; for any other, the start of its address."""
        return [None if _INLINE_IMAGE.match(url) else url[:200] for url in self.turn.images]

    def _preview(self, text: str) -> str:
        return text if self.whole or len(text) <= PREVIEW_LENGTH else text[:PREVIEW_LENGTH] + "…"


def outline(conversation: Conversation) -> list[Gap | ShownTurn]:
    """The user's current task and the newest turns, with gaps for the rest."""
    count, task = len(conversation.turns), conversation.task_index
    shown = {*range(max(count - NEWEST_TURNS, 0), count), *([] if task is None else [task])}
    pieces: list[Gap | ShownTurn] = []
    start = 0
    for index in sorted(shown):
        pieces += stretch(conversation, start, index + 1, most=1)
        start = index + 1
    return pieces


def stretch(
    conversation: Conversation, start: int, end: int, most: int = TURNS_AT_ONCE
) -> list[Gap | ShownTurn]:
    """The last turns of a range, after a gap for its earlier ones."""
    end = min(end, len(conversation.turns))
    first = start if end - start <= most + 1 else end - most
    turns = [ShownTurn(index, conversation.turns[index]) for index in range(first, end)]
    return [Gap(start, first), *turns] if first > start else [*turns]


def inline_image(url: str) -> tuple[str, bytes]:
    """The media type and bytes of a `data:` URL. Raises ValueError for any other."""
    found = _INLINE_IMAGE.match(url)
    if found is None:
        raise ValueError("Not an inline image.")
    return found[1].lower(), base64.b64decode(url[found.end() :])
