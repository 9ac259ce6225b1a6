"""Tells whether a reply's conclusion is some words, such as a name."""

import re

from verifier.evaluation.grading.statements import plain, sentences

YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}

# Chinese and Japanese have no spaces, so their characters do not extend a word.
_WORD = r"[^\W_\u3040-\u30ff\u3400-\u9fff]"
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|never|neither|nor|cannot|unlike|rather than|instead of|other than)\b|n['’]t)"
    r"(?:(?!\bbut\b)[^,;:.(—])*\Z|(?:不是|并非|不在|或者?|\bor)\W*\Z"
)
_DENIED_AFTER = re.compile(
    r"\W{0,2}(?:(?:is|was|are|would be) (?:not|wrong|incorrect)\b|(?:is|was)n['’]t|or |不是|或)"
    r"|\W{0,2}\?"
)
_REVISION = re.compile(
    r"\b(?:but|however|actually|instead|really|in fact|wrong|not|no|so|therefore)\b|但|其实|所以"
)
_AS_AN_ANSWER = re.compile(r"\W*\Z|\W*[,(]|\W* (?:is|was|are|were) the\b|是")
_YES_OR_NO = "|".join(YES_OR_NO)
_OPENS_WITH_VERDICT = re.compile(rf"\W*({_YES_OR_NO})(?:\W*\Z|\W*[,.:;!(—–-])")
_ENDS_WITH_VERDICT = re.compile(rf"(?<!not )(?<!or )\b({_YES_OR_NO})\W*\Z")


def asserts(text: str, answer: str) -> bool:
    """Whether it holds the answer as whole words, other than to deny it or to hedge."""
    return bool(_ends_of(plain(text), answer))


def concludes(text: str, answer: str) -> bool:
    """For a reply that announces no answer: it ends on it, or opens with it and then explains."""
    first, *rest = map(plain, sentences(text) or [""])
    if asserts([first, *rest][-1], answer):
        return True
    opens = any(_AS_AN_ANSWER.match(first, end) for end in _ends_of(first, answer))
    return opens and not _REVISION.search(" ".join(rest))


def yes_or_no(text: str) -> str | None:
    """The "no" of "no doubt" is not an answer."""
    text = plain(text)
    found = _ENDS_WITH_VERDICT.search(text) or _OPENS_WITH_VERDICT.match(text)
    return YES_OR_NO[found[1]] if found else None


def _ends_of(text: str, answer: str) -> list[int]:
    """Where each mention ends. "no" is not in "know", nor "5" in "5.5"."""
    wanted = plain(answer)
    before = rf"(?<!{_WORD})" if re.match(_WORD, wanted[0]) else ""
    after = rf"(?!{_WORD})" if re.match(_WORD, wanted[-1]) else ""
    before += r"(?<![0-9][.,])" if wanted[0].isdigit() else ""
    after += r"(?![.,][0-9])" if wanted[-1].isdigit() else ""
    return [
        found.end()
        for found in re.finditer(before + re.escape(wanted) + after, text)
        if not _DENIED_BEFORE.search(text[max(0, found.start() - 40) : found.start()])
        and not _DENIED_AFTER.match(text, found.end())
    ]
