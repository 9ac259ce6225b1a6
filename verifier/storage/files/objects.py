"""Rows of JSON: an object on each line, objects spread over lines, or one array of them."""

import json
import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from verifier.storage.files.rows import (
    Problem,
    Row,
    RowError,
    column_key,
    is_storable,
    refuse_repeats,
)

_FILLER = r"[\s,\ufeff]|(?://|#|```)[^\n]*"
_OPENING = re.compile(rf"(?:{_FILLER})*+(?:(\[)(?=\s*[{{\]])|(?={{))")
_BETWEEN_LINES = re.compile(rf"(?:{_FILLER})*+")
_BETWEEN_ITEMS = re.compile(rf"(?:{_FILLER}|\])*+")
_DECODER = json.JSONDecoder(strict=False)


def starts_as_json(text: str) -> bool:
    return bool(_OPENING.match(text))


def read_objects(text: str, known: frozenset[str]) -> Iterator[Row | Problem]:
    opening = _OPENING.match(text)
    between = _BETWEEN_ITEMS if opening and opening[1] else _BETWEEN_LINES
    position = opening.end() if opening else 0
    line, counted = 1, 0
    while (gap := between.match(text, position)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, position = _DECODER.raw_decode(text, start)
            yield _row(line, value, known)
        except RowError as error:
            yield Problem(line, str(error))
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else _("too large")
            yield Problem(line, _("Not valid JSON (%s).") % cause.removesuffix(" at"))
            position = _next_object(text, start)


def _row(line: int, value: object, known: frozenset[str]) -> Row:
    if not isinstance(value, dict):
        raise RowError(_("Each row must be a JSON object, in { and }."))
    if not is_storable(value):
        raise RowError(_("A \\u escape in this row is only half of a character."))
    keys = [column_key(name) for name in value]
    refuse_repeats(keys, known)
    return Row(line, dict(zip(keys, value.values(), strict=True)))


def _next_object(text: str, broken: int) -> int:
    """The next line that can start a row. Lines indented further belong to the broken one."""
    indent = broken - text.rfind("\n", 0, broken) - 1
    following = re.compile(rf"\n[ \t]{{0,{indent}}}(?=[^\s\]}}])").search(text, broken)
    return following.end() if following else len(text)
