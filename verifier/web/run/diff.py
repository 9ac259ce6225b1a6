"""The difference between two candidates, word by word where that is quick enough."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from verifier.core.runs.record import CandidateRecord
from verifier.web.run.calls import pretty_arguments

#: Matching takes quadratic time and memory. Where what differs makes more pairs of lines or words
#: than this, or has more characters, it is marked as changed whole.
MOST_PAIRS = 400_000_000
MOST_CHARACTERS = 500_000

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
    calls = [f"{call.name}({pretty_arguments(call)})" for call in candidate.tool_calls]
    return "\n\n".join(filter(None, [candidate.text, *calls])) + "\n"


def _changed_row(old: str, new: str) -> Row:
    if len(old) + len(new) > MOST_CHARACTERS:
        stretches = list(_stretches(old, new, most_pairs=0))
    else:
        stretches = list(_stretches(_WORD.findall(old), _WORD.findall(new)))
    return Row(
        "changed",
        [Piece(a, a != b) for a, b in stretches if a],
        [Piece(b, a != b) for a, b in stretches if b],
    )


def _stretches(
    old: Sequence[str], new: Sequence[str], most_pairs: int = MOST_PAIRS
) -> Iterator[tuple[str, str]]:
    """Pairs of text that are equal, or that stand in each other's place."""
    from rapidfuzz.distance import Indel, Postfix, Prefix

    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    old_end, new_end = len(old) - end, len(new) - end
    if (old_end - start) * (new_end - start) > most_pairs:
        equal = [(0, 0, start), (old_end, new_end, end)]
    else:
        equal = [(run.a, run.b, run.size) for run in Indel.opcodes(old, new).as_matching_blocks()]
    a = b = 0
    for a_same, b_same, size in equal:
        if (a, b) != (a_same, b_same):
            yield "".join(old[a:a_same]), "".join(new[b:b_same])
        a, b = a_same + size, b_same + size
        if size:
            same = "".join(old[a_same:a])
            yield same, same
