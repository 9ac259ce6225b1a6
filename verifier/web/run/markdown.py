"""Models' Markdown as HTML, in a bounded time.

Parsers and highlighters are regular expressions. Some texts keep one busy for minutes, during which
no other thread runs, so they run in a child process that ends when its time is up.
"""

import atexit
import json
import re
from functools import lru_cache
from pathlib import Path

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from verifier.core.bounded import BoundedCall, NotLoaded, OutOfTime

#: Text that is longer, or takes longer, is shown as it is.
LONGEST_MARKDOWN = 60_000
MOST_SECONDS = 1.0

_FENCE_OR_GAP = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)([^`\n]*+)$|\n\n(?=\S)", re.MULTILINE)

_renderer = BoundedCall(Path(__file__).with_name("markup.py"), MOST_SECONDS)
atexit.register(_renderer.close)


def to_html(text: str) -> SafeString:
    """It waits for the child process, so keep it off the event loop."""
    html = _render(text) if len(text) <= LONGEST_MARKDOWN else ""
    return mark_safe(html) if html else format_html('<p class="verbatim">{}</p>', text)


def settled_length(text: str) -> int:
    """How much of a text that is still growing forms whole blocks, which can be rendered now."""
    settled, fence = 0, ""
    for found in _FENCE_OR_GAP.finditer(text):
        if not found[1]:
            settled = settled if fence else found.end()
        elif not fence:
            fence = found[1]
        elif found[1].startswith(fence) and not found[2].strip():
            fence = ""
    return settled


@lru_cache(maxsize=256)
def _render(text: str) -> str:
    try:
        return str(_renderer.call(json.dumps([text]).encode()))
    except (OutOfTime, NotLoaded):
        return ""
