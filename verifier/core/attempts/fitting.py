"""Shortens an attempt to a number of tokens, giving up first what says least about its result."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Set
from dataclasses import dataclass
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from verifier.core.actions.effects import effect_of
from verifier.core.attempts.attempt import Attempt, Step
from verifier.core.attempts.rendering import readable, render
from verifier.core.verdicts.tokens import estimate_tokens, shorten

ENDING_STEPS = 3
_TAG_TOKENS = 12  # around a step, a call or a result
_STUB_TOKENS = 48  # enough to tell what a text was, and how it ended
_NEXT_FILE = re.compile(r"^(?=diff --git )", re.MULTILINE)


class Fitted(Struct, frozen=True):
    """An attempt as far as the verifier sees it. Sizes are estimated tokens."""

    attempt: Attempt
    text: str
    total_tokens: int
    kept_tokens: int
    shortened_texts: int = 0
    omitted_steps: int = 0


def fit(attempt: Attempt, tokens: int, keep: Container[int] = ()) -> Fitted:
    """`keep` numbers the steps that may be shortened, but not left out."""
    whole = readable(attempt)
    text = render(whole)
    total = estimate_tokens(text)
    if total <= tokens:
        return Fitted(whole, text, total, total)
    budget = _Budget(whole, tokens)
    steps = enumerate(whole.steps[:-ENDING_STEPS])
    earlier = [index for index, step in steps if step.number and step.number not in keep]
    budget.cap({_Kind.OUTPUT, _Kind.LAST_OUTPUT}, max(_STUB_TOKENS, tokens // 10))
    budget.cap({_Kind.OUTPUT}, _STUB_TOKENS)
    budget.cap({_Kind.PROSE}, _STUB_TOKENS)
    budget.drop(index for index in earlier if only_reads(attempt.steps[index]))
    budget.cap({_Kind.CALL, _Kind.RESULT}, max(_STUB_TOKENS, tokens // 10))
    budget.cap({_Kind.CALL}, 2 * _STUB_TOKENS)
    budget.drop(index for index in earlier if effect_of(attempt.steps[index].calls) == "run")
    budget.drop(earlier)
    budget.cap(set(_Kind), _STUB_TOKENS)
    kept = budget.kept()
    text = shorten(render(kept), tokens)  # for a patch of more files than there is room to name
    omitted = len(whole.steps) - len(kept.steps)
    return Fitted(kept, text, total, estimate_tokens(text), budget.shortened, omitted)


def only_reads(step: Step) -> bool:
    return not step.calls or effect_of(step.calls) == "read"


class _Kind(Enum):
    OUTPUT = auto()
    LAST_OUTPUT = auto()
    PROSE = auto()
    CALL = auto()
    RESULT = auto()  # the patch, the last steps, and what the user said


@dataclass
class _Piece:
    text: str
    kind: _Kind

    def __post_init__(self) -> None:
        self.whole = self.tokens = estimate_tokens(self.text)

    def __str__(self) -> str:
        return shorten(self.text, self.tokens) if self.tokens < self.whole else self.text


class _Budget:
    """Each method cuts only as much as is still needed."""

    def __init__(self, attempt: Attempt, tokens: int) -> None:
        self._attempt = attempt
        self._tokens = tokens - 6 * _TAG_TOKENS
        ending = len(attempt.steps) - ENDING_STEPS
        self._steps = {i: _pieces(step, i >= ending) for i, step in enumerate(attempt.steps)}
        self._files = [_Piece(file, _Kind.RESULT) for file in _NEXT_FILE.split(attempt.patch or "")]
        self._output = _Piece(attempt.output, _Kind.LAST_OUTPUT)
        self._check = _Piece(attempt.check.output if attempt.check else "", _Kind.LAST_OUTPUT)

    @property
    def shortened(self) -> int:
        return sum(piece.tokens < piece.whole for piece in self._all())

    def cap(self, kinds: Set[_Kind], lowest: int) -> None:
        """Shortens the longest pieces of these kinds to one length."""
        pieces = [piece for piece in self._all() if piece.kind in kinds]
        room = sum(piece.tokens for piece in pieces) - self._excess()
        caps = range(lowest, max([lowest, *(piece.tokens for piece in pieces)]) + 1)
        fitting = bisect_right(caps, room, key=lambda cap: sum(min(p.tokens, cap) for p in pieces))
        for piece in pieces:
            piece.tokens = min(piece.tokens, caps[max(fitting - 1, 0)])

    def drop(self, steps: Iterable[int]) -> None:
        excess = self._excess()
        for index in steps:
            if excess <= 0:
                return
            if index in self._steps:
                # One note stands for each stretch of steps that are left out.
                notes = (index == 0 or index - 1 in self._steps) + (index + 1 in self._steps) - 1
                excess -= _size(self._steps.pop(index)) - notes * _TAG_TOKENS

    def kept(self) -> Attempt:
        attempt, steps = self._attempt, []
        for index, pieces in self._steps.items():
            step = attempt.steps[index]
            text, *rest = map(str, pieces)
            calls = (
                replace(c, arguments=given) for c, given in zip(step.calls, rest, strict=False)
            )
            results = tuple(rest[len(step.calls) :])
            steps.append(replace(step, text=text, calls=tuple(calls), results=results))
        return replace(
            attempt,
            steps=tuple(steps),
            patch=attempt.patch and "".join(map(str, self._files)),
            output=str(self._output),
            check=attempt.check and replace(attempt.check, output=str(self._check)),
        )

    def _all(self) -> list[_Piece]:
        in_steps = (piece for pieces in self._steps.values() for piece in pieces)
        return [*in_steps, *self._files, self._output, self._check]

    def _excess(self) -> int:
        gaps = sum(index > 0 and index - 1 not in self._steps for index in self._steps)
        return _size(self._all()) + gaps * _TAG_TOKENS - self._tokens


def _pieces(step: Step, in_ending: bool) -> list[_Piece]:
    return [
        _Piece(step.text, _Kind.RESULT if in_ending or step.source == "user" else _Kind.PROSE),
        *(_Piece(c.arguments, _Kind.RESULT if in_ending else _Kind.CALL) for c in step.calls),
        *(_Piece(text, _Kind.LAST_OUTPUT if in_ending else _Kind.OUTPUT) for text in step.results),
    ]


def _size(pieces: list[_Piece]) -> int:
    return sum(piece.tokens + _TAG_TOKENS for piece in pieces)
