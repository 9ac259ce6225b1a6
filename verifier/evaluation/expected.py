"""The `answer` column. A number that was misread would mark every candidate wrong, unnoticed."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from verifier.evaluation.answers import Match, as_number
from verifier.storage.files.rows import Row, RowError, list_in

ANSWER = ("answer", "answers", "expected")

_FINAL_LINE = re.compile(r"\n#### *(\S[^\n]*)\Z")  # how GSM8K ends a worked solution
# 1,5 and 1.234,5 and 1.200.000 and 1 200, as spreadsheets save them in much of the world.
_LOCAL_NUMBER = re.compile(r"[-−]?(?:\d+,\d+|\d{1,3}(?:[.\s'’]\d{3})+(?:[.,]\d+)?)\s?[%€]?")
_ACCOUNTANTS_MINUS = re.compile(r"\(\$?\d[\d.,]*\)|\d[\d.,]*-")
_FAILED_FORMULA = re.compile(r"#(?:N/A|[A-Z/0]+[!?])|NaN")
_EITHER_WAY = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}\s?[%€]?")


def read_answers(row: Row) -> tuple[str, ...]:
    """Only a list of texts offers alternatives: "[1, 2]" in a cell is itself the answer."""
    value = row.value(*ANSWER)
    listed = list_in(value) if isinstance(value, str) and value.startswith("[") else value
    if isinstance(listed, list) and all(isinstance(item, str) for item in listed):
        answers = row.texts(*ANSWER)
    elif isinstance(value, list):
        answers = [str(value)]
    else:
        answers = [row.text(*ANSWER)]
    return tuple(
        final[1] if (final := _FINAL_LINE.search(answer)) else answer
        for answer in answers
        if answer
    )


def has_decimal_comma(answer: str) -> bool:
    """Whether it shows that its file writes numbers in another country's way."""
    return bool(_LOCAL_NUMBER.fullmatch(answer)) and as_number(answer) is None


def check_answers(answers: Sequence[str], match: Match, *, decimal_commas: bool) -> None:
    """With `decimal_commas` elsewhere in the file, 1,250 and 1.250 could each be either number."""
    if match in ("exact", "contains"):
        return
    for answer in answers:
        unclear = has_decimal_comma(answer) or _ACCOUNTANTS_MINUS.fullmatch(answer)
        if unclear or (decimal_commas and _EITHER_WAY.fullmatch(answer)):
            raise RowError(
                _("The answer “%s” is unclear. Write numbers like -1250.5, or match it as text.")
                % answer[:40]
            )
        if _FAILED_FORMULA.fullmatch(answer) or (match == "number" and as_number(answer) is None):
            raise RowError(_("The answer “%s” is not a number.") % answer[:40])
