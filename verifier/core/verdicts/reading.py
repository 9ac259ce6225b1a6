"""Turns a verifier's reply into two rewards from 0 to 1."""

import re
from collections.abc import Sequence

from verifier.core.errors import LavError
from verifier.core.i18n import gettext_noop
from verifier.core.tournament.schedule import Rewards
from verifier.core.verdicts.logprobs import (
    AROUND_A_SCORE,
    chances_of,
    expected_score,
    spelled,
    token_holding,
)
from verifier.core.verdicts.prompt import Scoring
from verifier.core.wire.reply import Reply, Token

_LETTERS = {letter: 1 - step / 19 for step, letter in enumerate("ABCDEFGHIJKLMNOPQRST")}
_INTEGERS = {str(step + 1): step / 19 for step in range(20)}
_SCALE = _LETTERS | _INTEGERS

_TAG = r"<score\\?_([AB])>[\s*]*(\w+)[\s*]*(?:/\s*20\s*)?</score\\?_[AB]>"
_ONE_TAG = re.compile(_TAG, re.IGNORECASE)
# A label may stand between the tags and Markdown after them, but no prose or quotation mark.
_VERDICT = re.compile(rf"{_TAG}[^<]{{0,80}}{_TAG}[\s*`.。]*\Z", re.IGNORECASE)
_CHOICE = re.compile(r"(?i:\W|_|the|better|one|is|candidate|answer)*([AB])\W*")
_ENDING = 1000  # characters or tokens; a verdict is far shorter


class UnreadableVerdict(LavError):
    status = 502
    code = "unreadable_verdict"


class FilteredVerdict(UnreadableVerdict):
    pass


def read_verdict(reply: Reply, scoring: Scoring) -> Rewards:
    if reply.finish == "filtered":
        raise FilteredVerdict(
            gettext_noop("The provider's content filter stopped the verifier's reply.")
        )
    return _read_scores(reply) if scoring == "scores" else _read_choice(reply)


def _written(reply: Reply) -> str:
    # Some servers file a whole reply under reasoning.
    return reply.text.strip() or reply.reasoning.strip()


def _read_scores(reply: Reply) -> Rewards:
    if reply.finish == "length":
        raise UnreadableVerdict(
            gettext_noop("The verifier reached its token limit before it gave a verdict.")
        )
    verdict = _VERDICT.search(_written(reply)[-_ENDING:])
    scores = {verdict[i].upper(): verdict[i + 1].upper() for i in (1, 3)} if verdict else {}
    if len(scores) < 2:
        raise UnreadableVerdict(
            gettext_noop("The verifier's reply does not end with its two score tags.")
        )
    if not all(score in _SCALE for score in scores.values()):
        raise UnreadableVerdict(
            gettext_noop("The verifier gave a score that is not 1 to 20 or A to T.")
        )
    tokens = reply.tokens[-_ENDING:]
    return _reward(tokens, "A", scores["A"]), _reward(tokens, "B", scores["B"])


def _reward(tokens: Sequence[Token], slot: str, score: str) -> float:
    """The expected score where logprobs give its distribution, else the one written."""
    token = _score_token(tokens, slot, score)
    if token is None:
        return _SCALE[score]
    scale = _LETTERS if score in _LETTERS else _INTEGERS
    chances = chances_of(token)
    # Where numbers are spelled digit by digit, a "1" may be the start of anything from 10 to 19.
    whole = scale is _LETTERS or any(len(name) == 2 for name in chances.keys() & scale)
    return expected_score(chances, scale, score) if whole else scale[score]


def _score_token(tokens: Sequence[Token], slot: str, score: str) -> Token | None:
    """The token that holds the whole of the score in the last tag for `slot`."""
    tags = [tag for tag in _ONE_TAG.finditer(spelled(tokens)) if tag[1].upper() == slot]
    if not tags or tags[-1][2].upper() != score:
        return None
    return token_holding(tokens, *tags[-1].span(2))


def _read_choice(reply: Reply) -> Rewards:
    # Reasoning that was cut off may stop on any letter, so only a finished one is read.
    written = _CHOICE.fullmatch(reply.text.strip() if reply.finish == "length" else _written(reply))
    tokens = reply.tokens
    if written:
        tokens = tuple(t for t in tokens if t.text.strip(AROUND_A_SCORE) == written[1])[-1:]
    if len(tokens) == 1:
        chances = chances_of(tokens[0], any_case=False)  # a lower-case "a" is the article
        if total := chances["A"] + chances["B"]:
            return chances["A"] / total, chances["B"] / total
    if not written:
        raise UnreadableVerdict(gettext_noop("The verifier chose neither A nor B."))
    return (1.0, 0.0) if written[1] == "A" else (0.0, 1.0)
