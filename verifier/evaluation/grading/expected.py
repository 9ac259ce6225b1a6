"""The right answer, as a file gives it. One that was misread would mark every candidate wrong."""

import re
from collections.abc import Sequence
from typing import Literal

from verifier.core.answers.numbers import as_number, is_formula
from verifier.core.answers.statements import (
    SEARCHED,
    normalized,
    plain,
    sentences,
    statements,
    without_text_commands,
)
from verifier.core.i18n import gettext_noop
from verifier.evaluation.grading.phrases import YES_OR_NO
from verifier.storage.files.problems import RowError

Match = Literal["auto", "exact", "contains", "number"]
Method = Literal["exact", "contains", "number", "choice", "yes or no", "words"]

#: A reply that is right would still not repeat a longer answer word for word.
MOST_WORDS = 10

_WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\s\u3400-\u9fff]+")
_CHOICE = re.compile(r"\(?([A-Pa-p])[.)]?")
_NOTE = re.compile(r"(.+?)\s+\([^()]*\)")
# promptfoo writes its assertions as "type: value".
_TEXT_ASSERTION = re.compile(r"(i?contains(?:-any)?|equals):\s*(\S.*)", re.DOTALL)
_OTHER_ASSERTION = re.compile(
    r"(?:not-[a-z-]+|i?contains-all|starts-with|regex|javascript|python|fn|grade|similar|file"
    r"|llm-rubric|g-eval|factuality|model-graded-[a-z]+|levenshtein|rouge-n|bleu|cost|latency)"
    r"(?:\([\d.]+\))?:.*|(?:not-)?(?:is|contains)-(?:json|sql|xml|html|refusal)\b.*",
    re.DOTALL,
)
# 1,5 and 1.234,5 and 1.200.000 and 1 200, as spreadsheets save them in much of the world.
_LOCAL_NUMBER = re.compile(r"[-−]?(?:\d+,\d+|\d{1,3}(?:[.\s'’]\d{3})+(?:[.,]\d+)?)\s?[%€]?")
_ACCOUNTANTS_MINUS = re.compile(r"\(\$?\d(?:[\d.]*|\d{0,2}(?:,\d{3})+[\d.]*)\)|\d[\d.,]*-")
_FAILED_FORMULA = re.compile(r"#(?:N/A|[A-Z/0]+[!?])|NaN")
_EITHER_WAY = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}\s?[%€]?")
# Not a date, a time or a name with digits in it.
_MATHS = re.compile(r"[\\^√π=]|^[(\[].*[)\]]$|\w ?\+ ?\w|- ?\d*[a-z]\b|\b\d*[a-z] ?-|\d,(?: |-)")


def method_for(match: Match, answers: Sequence[str]) -> Method:
    if match != "exact" and all(re.fullmatch("[A-Pa-p]", answer) for answer in answers):
        return "choice"
    if match != "auto":
        return match
    if all(map(_is_maths, answers)):
        return "number"
    return "yes or no" if all(plain(answer) in YES_OR_NO for answer in answers) else "words"


def read_expected(
    given: Sequence[str], match: Match, *, decimal_commas: bool
) -> tuple[tuple[str, ...], Match]:
    """The answers that are right, and how to match them. Raises RowError if no reply could.

    With `decimal_commas` elsewhere in the file, 1,250 and 1.250 could each be either number.
    """
    answers: list[str] = []
    for text in given:
        if _OTHER_ASSERTION.fullmatch(text):
            message = gettext_noop("The assertion “%(text)s” cannot be checked. Give the answer.")
            raise RowError(message, {"text": text[:40]})
        if assertion := _TEXT_ASSERTION.fullmatch(text):
            kind, value = assertion.groups()
            answers += filter(None, map(str.strip, value.split(",") if "any" in kind else [value]))
            match = "contains" if match == "auto" and kind != "equals" else match
        else:
            answers += _spellings(_result_of(text, match), match)
    if match not in ("exact", "contains"):
        for answer in answers:
            _check(answer, match, decimal_commas)
    return tuple(answers), match


def has_decimal_comma(answer: str) -> bool:
    """Whether it shows that its file writes numbers in another country's way."""
    return bool(_LOCAL_NUMBER.fullmatch(answer)) and as_number(answer) is None


def _is_maths(answer: str) -> bool:
    if as_number(answer) is not None:
        return True
    has_unit = "\\" in answer and as_number(answer, with_unit=True) is not None
    return has_unit or (is_formula(answer) and bool(_MATHS.search(normalized(answer))))


def _result_of(text: str, match: Match) -> str:
    """Of a worked solution, only what it states in the end."""
    stated = statements(text[-SEARCHED:])
    if not stated or (match == "exact" and "####" not in text):
        return text
    return stated[0] if _is_maths(stated[0]) else "".join(sentences(stated[0])[:1]).rstrip(".。")


def _spellings(answer: str, match: Match) -> list[str]:
    """A reply need not repeat the note in "11 (pears)" or "Paris (France)"."""
    if match == "exact" or _is_maths(answer):
        return [answer]
    answer = without_text_commands(answer).strip(" $") or answer
    if letter := _CHOICE.fullmatch(answer):
        return [letter[1]]
    if len(answer) < 200 and (noted := _NOTE.fullmatch(answer)):
        return [noted[1]]
    return [answer]


def _check(answer: str, match: Match, decimal_commas: bool) -> None:
    unclear = has_decimal_comma(answer) or _ACCOUNTANTS_MINUS.fullmatch(answer)
    if unclear or (decimal_commas and _EITHER_WAY.fullmatch(answer)):
        message = gettext_noop(
            "The answer “%(text)s” is unclear. Write numbers like -1250.5, or match it as text."
        )
    elif _FAILED_FORMULA.fullmatch(answer) or (match == "number" and not _is_maths(answer)):
        message = gettext_noop("The answer “%(text)s” is not a number.")
    elif not _is_maths(answer) and (
        len(_WORD.findall(answer)) > MOST_WORDS or len(sentences(answer)) != 1 or " = " in answer
    ):
        message = gettext_noop(
            "No reply would match the answer “%(text)s”. Give the final answer alone, "
            "or end with “Answer:” and then that."
        )
    else:
        return
    raise RowError(message, {"text": answer[:40] + "…" * (len(answer) > 40)})
