"""What the library's calls return."""

from dataclasses import dataclass, field
from typing import NamedTuple

from verifier.core.runs.record import RunRecord
from verifier.core.wire.reply import Usage


@dataclass(frozen=True)
class Selection:
    """Candidates are named by their index, from 0."""

    winner: int
    ranking: list[int]  # best first
    scores: list[float | None]  # from 0 to 1, in the candidates' order; None if not judged
    usage: Usage  # of every call
    run: RunRecord = field(repr=False)  # every candidate and verdict; its fields may change


@dataclass(frozen=True)
class Best(Selection):
    text: str
    candidates: list[str] = field(repr=False)
    #: Why `text` is an answer that no verdict chose. Blank if one did.
    error: str = ""


class Comparison(NamedTuple):
    """A reward from 0 to 1 for each answer."""

    a: float
    b: float


@dataclass(frozen=True)
class Progress:
    steps: list[int]  # numbered from 1; all of them, or 64 that are evenly spread
    scores: list[float]  # for each of `steps`, from 0 to 1
    usage: Usage
    run: RunRecord = field(repr=False)
