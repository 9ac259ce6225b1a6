"""JSON Lines that every reader splits alike, and that cannot command a terminal."""

import re
from collections.abc import Iterable

import msgspec

JSONL_TYPE = "application/jsonl; charset=utf-8"

# JSON allows these unescaped: DEL, the C1 controls, and the line and paragraph separators.
# Three searches, each for a fixed first byte, take a quarter of the time of one for them all.
_UNSAFE = (rb"\x7f", rb"\xc2[\x80-\x9f]", rb"\xe2\x80[\xa8\xa9]")


def json_lines(values: Iterable[object]) -> bytes:
    lines = msgspec.json.Encoder().encode_lines(values)
    for pattern in _UNSAFE:
        lines = re.sub(pattern, lambda found: rb"\u%04x" % ord(found[0].decode()), lines)
    return lines
