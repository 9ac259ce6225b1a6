"""Models' Markdown as HTML, in a bounded time.

Parsers and highlighters are regular expressions. Some texts keep one busy for minutes, during which
no other thread runs, so they run in a child process that ends when its time is up.
"""

import atexit
import json
import re
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from verifier.web.run import markup

#: Text that is longer, or takes longer, is shown as it is.
LONGEST_MARKDOWN = 60_000
MOST_SECONDS = 1.0

_FENCE_OR_GAP = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)([^`\n]*+)$|\n\n(?=\S)", re.MULTILINE)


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


class _Renderer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        atexit.register(self._close)

    def render(self, text: str) -> str:
        with self._lock:
            child = self._running_child()
            assert child.stdin and child.stdout
            with suppress(OSError):  # it has just ended, which the read shows too
                child.stdin.write(json.dumps(text).encode() + b"\n")
                child.stdin.flush()
            if (line := child.stdout.readline()).endswith(b"\n"):
                return str(json.loads(line))
            self._close()
            return ""

    def _running_child(self) -> "subprocess.Popen[bytes]":
        if self._child is None or self._child.poll() is not None:
            self._close()
            # -P keeps this folder's modules from hiding the libraries' own.
            self._child = subprocess.Popen(
                [sys.executable, "-P", markup.__file__, str(MOST_SECONDS)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        return self._child

    def _close(self) -> None:
        if self._child:
            with suppress(OSError), self._child as child:
                child.kill()
        self._child = None


_render = lru_cache(maxsize=256)(_Renderer().render)
