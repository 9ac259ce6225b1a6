"""The difference between two candidates, word by word where that is quick enough."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from verifier.core.runs.record import CandidateRecord
from verifier.web.run.calls import pretty_arguments

#: Matching takes quadratic time. Past this many pairs, a stretch is marked as changed whole.
MOST_PAIRS = 4_000_000

# Chinese and Japanese have no spaces, so there each character is a word.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+ ?|\n|[^\S\n]+|. ?")


class Piece(NamedTuple):
    text: str
    changed: bool


class Row(NamedTuple):
    kind: Literal["same", "changed"]
    left: list[Piece]
    right: list[Piece]


def diff_of(left: CandidateRecord, right: CandidateRecord) -> list[Row]:
    old, new = (_whole_text(each).splitlines(keepends=True) for each in (left, right))
    return [
        Row("same", [Piece(a, False)], [Piece(b, False)]) if a == b else _changed_row(a, b)
        for a, b in _stretches(old, new)
    ]


def _whole_text(candidate: CandidateRecord) -> str:
    calls = [f"{call.name}({pretty_arguments(call.arguments)})" for call in candidate.tool_calls]
    return "\n\n".join(filter(None, [candidate.text, *calls])) + "\n"


def _changed_row(old: str, new: str) -> Row:
    stretches = list(_stretches(_WORD.findall(old), _WORD.findall(new)))
    return Row(
        "changed",
        [Piece(a, a != b) for a, b in stretches if a],
        [Piece(b, a != b) for a, b in stretches if b],
    )


def _stretches(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs of text that are equal, or that stand in each other's place."""
    if len(old) * len(new) > MOST_PAIRS:
        yield "".join(old), "".join(new)
        return
    for _, a, a_end, b, b_end in SequenceMatcher(None, old, new).get_opcodes():
        yield "".join(old[a:a_end]), "".join(new[b:b_end])
