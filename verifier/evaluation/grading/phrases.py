"""Tells whether a reply's conclusion is some words, such as a name."""

import re

from verifier.core.answers.statements import plain, sentences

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
_PLEASANTRY = re.compile(
    r"(?:sure|certainly|of course|okay|(?:good|great) question)\W*$"
    r"|(?:let me know|i hope|hope this)\b|.*\?$",
    re.IGNORECASE,
)
_REVISION = re.compile(
    r"\W*(?:(?:but|however|instead|in fact|no|so|thus|therefore)\b|但|不过|所以)"
    r"|.*?(?:\b(?:actually|really|wrong|incorrect|mistake)\b|其实)",
    re.IGNORECASE,
)
_ENDS_ON_A_NAME = re.compile(r"(?:\bis|\bwas|'s)(?: \W*[A-Z][\w.]*){1,3}\W*$")
_ENDS_ON_A_WORD = re.compile(r"(?:\bis|\bwas|'s) \W*\w+\W*$")
_QUANTITY = re.compile(r"(-?[0-9][0-9.,]*) (?![ap]m)[a-z ]+")
_YES_OR_NO = "|".join(YES_OR_NO)
_OPENS_WITH_VERDICT = re.compile(rf"\W*({_YES_OR_NO})(?:\W*\Z|\W*[,.:;!(—–-])")
_ENDS_WITH_VERDICT = re.compile(rf"(?<!not )(?<!or )\b({_YES_OR_NO})\W*\Z")


def asserts(text: str, answer: str) -> bool:
    """Whether it holds the answer as whole words, other than to deny it or to hedge.

    "no" is not in "know", nor "5" in "5.5".
    """
    text, wanted = plain(text), plain(answer)
    before = rf"(?<!{_WORD})" if re.match(_WORD, wanted[0]) else ""
    after = rf"(?!{_WORD})" if re.match(_WORD, wanted[-1]) else ""
    before += r"(?<![0-9][.,])" if wanted[0].isdigit() else ""
    after += r"(?![.,][0-9])" if wanted[-1].isdigit() else ""
    return any(
        not _DENIED_BEFORE.search(text[max(0, found.start() - 40) : found.start()])
        and not _DENIED_AFTER.match(text, found.end())
        for found in re.finditer(before + re.escape(wanted) + after, text)
    )


def concludes(text: str, answer: str) -> bool:
    """Whether it ends on the answer, or opens with it and offers no other."""
    first, *rest = [each for each in sentences(text) if not _PLEASANTRY.match(each)] or [""]
    last = [first, *rest][-1]
    if asserts(last, answer):
        return True
    quantity = _QUANTITY.fullmatch(answer)
    if quantity and plain(last).rpartition(" ")[2] == quantity[1]:  # the unit may go unsaid
        return True
    rival = _ENDS_ON_A_NAME if answer[0].isupper() else _ENDS_ON_A_WORD
    return asserts(first, answer) and not any(_REVISION.match(s) or rival.search(s) for s in rest)


def yes_or_no(text: str) -> str | None:
    """The "no" of "no doubt" is not an answer."""
    text = plain(text)
    found = _ENDS_WITH_VERDICT.search(text) or _OPENS_WITH_VERDICT.match(text)
    return YES_OR_NO[found[1]] if found else None
