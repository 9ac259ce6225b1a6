"""How conversations and candidates are written into a verifier's prompt."""

import re
from collections.abc import Iterable

from verifier.core.wire.conversation import ToolCall

# Only the prompt's own tags and chat templates' control tokens are disarmed, so that the other
# angle brackets of code and HTML reach the verifier as they were written.
_TAG_START = re.compile(
    r"<(?=[\s/\\\u200b-\u200f\u2060\ufeff]*+"
    r"(?:conversation|chat_turn|offered_tools|called_tool|judging_criteria|tool_schemas|requirements"
    r"|(?:candidate|score)[\\_ -]{0,3}[a-e]|progress[\\_ -]{0,3}\d+)\b"
    r"|[|｜][\w▁]{1,40}[|｜]>|(?:start|end)_of_turn>)",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"#(?=[ \t*]*+(?:answer(?:[ \t]*+[a-e]|(?=[ \t*:]*+$))|criteria|verdict)\b)",
    re.IGNORECASE | re.MULTILINE,
)


def disarm(text: str) -> str:
    """Text that can neither open nor close a part of the prompt, nor pass for a verdict."""
    return _TAG_START.sub("&lt;", text)


def disarm_headings(text: str) -> str:
    """The same for the compact prompt, whose parts are set apart by Markdown headings."""
    return _HEADING.sub("&num;", text)


def element(tag: str, safe_text: str) -> str:
    return f"<{tag}>\n{safe_text}\n</{tag}>"


def message(text: str, calls: Iterable[ToolCall], *, with_ids: bool = False) -> str:
    """What a model or a person said, then the tools that it called."""
    lines = [disarm(text)] if text.strip() else []
    for call in calls:
        label = f"[{call.id}] " if with_ids and call.id else ""
        written = disarm(f"{label}{call.name} {call.readable_arguments}")
        lines.append(f"<called_tool>{written}</called_tool>")
    return "\n".join(lines)
