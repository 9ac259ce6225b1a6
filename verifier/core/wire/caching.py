"""Marks the prefixes that a provider should cache. Most providers need no marks."""

import re
from collections.abc import Sequence

from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Part

MOST_CACHE_MARKS = 4  # that Anthropic takes
MOST_BREAKPOINTS = 80  # that OpenAI looks up; it writes the last four
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}

_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# Otherwise the end of each prompt, which no other call shares, is written at a higher price.
_ONLY_AT_BREAKPOINTS = {"prompt_cache_options": {"mode": "explicit"}}
_CACHES_AT_MARKS = re.compile(r"claude|gpt-(5[.-][6-9]\b|5\.\d\d|[6-9]\b)", re.IGNORECASE)


def caches_only_at_marks(model: str) -> bool:
    return _CACHES_AT_MARKS.search(model) is not None


def mark_shared(blocks: Sequence[Json], parts: Sequence[Part], *, anthropic: bool) -> Json:
    """Marks the blocks that end a shared prefix. Returns the fields that the body then needs."""
    shared = [block for block, part in zip(blocks, parts, strict=True) if part.cache]
    # The first two outlast a change in what is cut from the conversation's middle.
    most = MOST_CACHE_MARKS if anthropic else MOST_BREAKPOINTS
    for block in shared[:2] + shared[2:][2 - most :]:
        block |= CACHE_MARK if anthropic else _BREAKPOINT
    return {} if anthropic else _ONLY_AT_BREAKPOINTS
