"""What else a model might have written where it wrote a score."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from verifier.core.wire.reply import Token

#: The last two are tokenizers' marks for a space.
AROUND_A_SCORE = " \t\r\n<>/*_.:()[]\"'Ġ▁"


def spelled(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)


def token_holding(tokens: Sequence[Token], start: int, end: int) -> Token | None:
    """The one token that holds all of this span of `spelled(tokens)`."""
    position = 0
    for token in tokens:
        position += len(token.text)
        if position > start:
            return token if position >= end else None
    return None


def chances_of(token: Token, *, any_case: bool = True) -> dict[str, float]:
    """The probability of each alternative, with its spellings ("A", " A", ">A") summed."""
    chances: dict[str, float] = defaultdict(float)
    for spelling, logprob in token.alternatives:
        chance = math.exp(min(logprob, 0.0))
        if chance > 0:
            name = spelling.strip(AROUND_A_SCORE)
            chances[name.upper() if any_case else name] += chance
    return chances


def expected_score(chances: Mapping[str, float], scale: Mapping[str, float], written: str) -> float:
    """Falls back to the written score if the logprobs do not include it."""
    if written not in chances:
        return scale[written]
    on_scale = [(scale[name], chance) for name, chance in chances.items() if name in scale]
    return sum(score * chance for score, chance in on_scale) / sum(c for _, c in on_scale)
