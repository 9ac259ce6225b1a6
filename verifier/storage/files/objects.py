"""Rows of JSON: an object on each line, objects spread over lines, or one array of them."""

import json
import re
from collections.abc import Iterator

from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop
from verifier.storage.files.problems import RowError
from verifier.storage.files.rows import Record, is_storable

_FILLER = r"[\s,\ufeff]|(?://|#|```)[^\n]*"
_OPENING = re.compile(rf"(?:{_FILLER})*+(?:(\[)(?=\s*[{{\]])|(?={{))")
_BETWEEN_LINES = re.compile(rf"(?:{_FILLER})*+")
_BETWEEN_ITEMS = re.compile(rf"(?:{_FILLER}|\])*+")
_DECODER = json.JSONDecoder(strict=False)


def starts_as_json(text: str) -> bool:
    return bool(_OPENING.match(text))


def read_objects(text: str) -> Iterator[Record]:
    opening = _OPENING.match(text)
    between = _BETWEEN_ITEMS if opening and opening[1] else _BETWEEN_LINES
    position = opening.end() if opening else 0
    line, counted = 1, 0
    while (gap := between.match(text, position)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "too large"
            message = gettext_noop("Not valid JSON (%(cause)s).")
            values: dict[str, str | int] = {"cause": cause.removesuffix(" at")}
            yield Record(line, {}, Failure(RowError.code, message, values))
            position = _next_object(text, start)
        else:
            yield _record(line, value)


def _record(line: int, value: object) -> Record:
    if not isinstance(value, dict):
        message = gettext_noop("Each row must be a JSON object, in { and }.")
    elif not is_storable(value):
        message = gettext_noop("A \\u escape in this row is only half of a character.")
    else:
        return Record(line, value)
    return Record(line, {}, Failure(RowError.code, message))


def _next_object(text: str, broken: int) -> int:
    """The next line that can start a row. Lines indented further belong to the broken one."""
    indent = broken - text.rfind("\n", 0, broken) - 1
    following = re.compile(rf"\n[ \t]{{0,{indent}}}(?=[^\s\]}}])").search(text, broken)
    return following.end() if following else len(text)
