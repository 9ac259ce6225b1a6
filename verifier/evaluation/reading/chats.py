"""A row's prompt and candidates, each of which may be text or chat messages."""

import re
from typing import Any

from verifier.core.errors import InvalidRequest
from verifier.core.i18n import gettext_noop
from verifier.core.wire.chat.conversation import read_conversation
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.reply import Reply
from verifier.storage.files.problems import RowError
from verifier.storage.files.rows import Row, as_text, decoded

Messages = list[Any]

_SPEAKER = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant): ?")  # as HH-RLHF writes a chat


def read_prompt(row: Row, ending: str) -> Conversation:
    """Text from several columns is joined. `ending` follows it, and may be blank."""
    messages = _chat(row)
    if ending:
        messages = [*messages[:-1], *_extended(messages[-1], ending)]
    if system := row.text("system"):
        messages = [{"role": "system", "content": system}, *messages]
    try:
        conversation = read_conversation({"messages": messages, "tools": row.items("tools")})
    except InvalidRequest as error:
        message = gettext_noop("“prompt” must be text or chat messages.")
        raise RowError(message, detail=str(error)) from None
    if not conversation.turns:
        raise row.lack("prompt")
    return conversation


def read_pair(row: Row) -> tuple[Reply, ...]:
    """The chosen and the rejected reply. Empty where the row has neither."""
    cells = {role: row.value(role) for role in ("chosen", "rejected")}
    if all(cell is None for cell in cells.values()):
        return ()
    for role, cell in cells.items():
        if cell is None:
            raise row.lack(role)
    return tuple(map(read_candidate, cells.values()))


def read_candidate(item: object) -> Reply:
    """Of a whole chat, the last message."""
    if (messages := _messages(item)) and messages[-1]["role"] == "assistant":
        item = messages[-1]
    if not isinstance(item, dict):
        if not (text := as_text(item, "candidates")):
            raise RowError(gettext_noop("A candidate is blank."))
        return Reply(text=text)
    try:
        turns = read_conversation({"messages": [item | {"role": "assistant"}]}).turns
    except InvalidRequest:
        turns = ()
    if not turns or not (turns[0].text or turns[0].tool_calls):
        raise RowError(
            gettext_noop("A candidate must be text, or a chat message with content or tool calls.")
        )
    calls = turns[0].tool_calls
    return Reply(text=turns[0].text, tool_calls=calls, finish="tool_calls" if calls else "stop")


def _chat(row: Row) -> Messages:
    cells = [row.cells[name] for name in row.filled("prompt")]
    if not cells:  # a pair may hold the chat that led up to it
        chosen, rejected = (_messages(row.value(role))[:-1] for role in ("chosen", "rejected"))
        if not chosen or chosen != rejected:
            raise row.lack("prompt")
        return chosen
    if any(isinstance(cell, list) or _messages(cell) for cell in cells):
        best = row.value("prompt")
        if chat := best if isinstance(best, list) else _messages(best):
            return chat
        parts = [as_text(best, "prompt")]
    else:
        parts = row.parts("prompt")
    if not any(parts):
        raise row.lack("prompt")
    return [{"role": "user", "content": "\n\n".join(parts)}]


def _messages(cell: object) -> Messages:
    """Empty unless the cell holds a chat."""
    value = decoded(cell)
    if isinstance(value, list) and all(isinstance(m, dict) and "role" in m for m in value):
        return value
    if not isinstance(cell, str) or not cell.lstrip().startswith("Human:"):
        return []
    _before, *parts = _SPEAKER.split(cell)
    return [
        {"role": "user" if speaker == "Human" else "assistant", "content": text.strip()}
        for speaker, text in zip(parts[::2], parts[1::2], strict=True)
        if text.strip()
    ]


def _extended(last: Any, ending: str) -> Messages:
    match last:
        case {"role": "user", "content": str(text)}:
            return [last | {"content": f"{text}\n\n{ending}"}]
    return [last, {"role": "user", "content": ending}]
