"""Turns a verifier's reply into a reward from 0 to 1 for each slot."""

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
from verifier.core.verdicts.prompt import SLOTS, Scoring
from verifier.core.wire.reply import Reply, Token

_LETTERS = {letter: 1 - step / 19 for step, letter in enumerate("ABCDEFGHIJKLMNOPQRST")}
_INTEGERS = {str(step + 1): step / 19 for step in range(20)}
_SCALE = _LETTERS | _INTEGERS

_TAG = r"<score\\?_([A-E])>[\s*]*(\w+)[\s*]*(?:/\s*20\s*)?</score\\?_[A-E]>"
_ONE_TAG = re.compile(_TAG, re.IGNORECASE)
# A label may stand between the tags and Markdown after them, but no prose or quotation mark.
_BETWEEN_TAGS, _AFTER_TAGS = r"[^<]{0,80}", r"[\s*`.。]*\Z"
_CHOICE = re.compile(r"(?i:\W|_|the|better|one|is|candidate|answer)*([A-E])\W*")
_YES, _NO = ("YES", "是"), ("NO", "否", "不")
_FIRST_WORD = re.compile(r"\W*(yes\b|no\b|[是否不])", re.IGNORECASE)
_ENDING = 1000  # characters or tokens; a verdict is far shorter


class UnreadableVerdict(LavError):
    status = 502
    code = "unreadable_verdict"


class FilteredVerdict(UnreadableVerdict):
    pass


def read_verdict(reply: Reply, scoring: Scoring, candidates: int = 2) -> Rewards:
    if reply.finish == "filtered":
        raise FilteredVerdict(
            gettext_noop("The provider's content filter stopped the verifier's reply.")
        )
    if scoring == "scores":
        return _read_scores(reply, SLOTS[:candidates])
    return _read_choice(reply, SLOTS[:candidates]) if candidates > 1 else (chance_of_yes(reply),)


def chance_of_yes(reply: Reply) -> float:
    """From the first word's logprobs; without them, 1 or 0."""
    if first := next((token for token in reply.tokens if token.text.strip(AROUND_A_SCORE)), None):
        chances = chances_of(first)
        yes, no = (sum(chances[word] for word in words) for words in (_YES, _NO))
        if yes + no:
            return yes / (yes + no)
    # Reasoning that was cut off may start with any word, so only a finished one is read.
    word = _FIRST_WORD.match(reply.text if reply.finish == "length" else _written(reply))
    if not word:
        raise UnreadableVerdict(gettext_noop("The verifier answered neither yes nor no."))
    return float(word[1].upper() in _YES)


def _written(reply: Reply) -> str:
    # Some servers file a whole reply under reasoning.
    return reply.text.strip() or reply.reasoning.strip()


def _read_scores(reply: Reply, slots: Sequence[str]) -> Rewards:
    if reply.finish == "length":
        raise UnreadableVerdict(
            gettext_noop("The verifier reached its token limit before it gave a verdict.")
        )
    tags = _BETWEEN_TAGS.join([_TAG] * len(slots)) + _AFTER_TAGS
    verdict = re.search(tags, _written(reply)[-_ENDING:], re.IGNORECASE)
    found = _ONE_TAG.findall(verdict[0]) if verdict else []
    scores = {slot.upper(): score.upper() for slot, score in found}
    if scores.keys() != set(slots):
        raise UnreadableVerdict(
            gettext_noop("The verifier's reply does not end with its score tags.")
        )
    if not all(score in _SCALE for score in scores.values()):
        raise UnreadableVerdict(
            gettext_noop("The verifier gave a score that is not 1 to 20 or A to T.")
        )
    tokens = reply.tokens[-_ENDING:]
    return tuple(_reward(_score_token(tokens, slot, scores[slot]), scores[slot]) for slot in slots)


def _reward(token: Token | None, score: str) -> float:
    """The expected score where its token gives a distribution, else the one written."""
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


def _read_choice(reply: Reply, slots: Sequence[str]) -> Rewards:
    # Reasoning that was cut off may stop on any letter, so only a finished one is read.
    text = reply.text if reply.finish == "length" else _written(reply)
    found = _CHOICE.fullmatch(text.strip())
    written = found[1] if found and found[1] in slots else ""
    tokens = reply.tokens
    if written:
        tokens = tuple(t for t in tokens if t.text.strip(AROUND_A_SCORE) == written)[-1:]
    if len(tokens) == 1:
        chances = chances_of(tokens[0], any_case=False)  # a lower-case "a" is the article
        if total := sum(chances[slot] for slot in slots):
            return tuple(chances[slot] / total for slot in slots)
    if not written:
        raise UnreadableVerdict(gettext_noop("The verifier chose none of the candidates."))
    return tuple(float(slot == written) for slot in slots)
