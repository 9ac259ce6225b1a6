"""Grades replies by their final answers."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from verifier.core.answers import numbers
from verifier.core.answers.final import final_answer
from verifier.core.answers.statements import (
    plain,
    sentences,
    without_text_commands,
)
from verifier.core.wire.reply import Reply
from verifier.core.wire.thinking import outside_thinking
from verifier.evaluation.grading import phrases
from verifier.evaluation.grading.choices import last_choice, stated_choice
from verifier.evaluation.grading.expected import Match, method_for
from verifier.evaluation.grading.formulas import FormulaChecker

_RATIONAL = re.compile(r"-?\d+(?:/\d+)?")


class Grade(NamedTuple):
    answer: str | None  # equal for replies that give the same one; None where there is none
    right: bool = False


def grade_all(
    replies: Sequence[Reply],
    answers: Sequence[str],
    match: Match,
    choices: Sequence[str],
    formulas: FormulaChecker,
) -> list[Grade]:
    """Any of `answers` is right. It may wait for `formulas`, so call it from a thread."""
    match method_for(match, answers):
        case "choice":
            ways = partial(stated_choice, choices=choices), partial(last_choice, choices=choices)
            letters = {answer.upper() for answer in answers}
            return [
                Grade(a, a in letters) for a in (final_answer(reply, *ways) for reply in replies)
            ]
        case "number":
            return _grade_values(replies, answers, formulas)
        case "yes or no":
            words = set(map(phrases.yes_or_no, answers))
            finals = (
                final_answer(reply, phrases.yes_or_no, phrases.yes_or_no) for reply in replies
            )
            return [Grade(final, final in words) for final in finals]
        case "exact":
            texts = (plain(outside_thinking(reply.text)) or None for reply in replies)
            return [Grade(text, text in set(map(plain, answers))) for text in texts]
        case "contains":
            return [
                Grade(plain(text) or None, any(phrases.asserts(text, each) for each in answers))
                for text in (outside_thinking(reply.text) for reply in replies)
            ]
    return [_grade_words(reply, answers) for reply in replies]


def _grade_values(
    replies: Sequence[Reply], answers: Sequence[str], formulas: FormulaChecker
) -> list[Grade]:
    def equal(expected: str, given: str) -> bool:
        if _RATIONAL.fullmatch(expected) and _RATIONAL.fullmatch(given):
            return expected == given
        return formulas.equal(expected, given)

    expected = [numbers.stated_value(answer) or answer for answer in answers]
    grades: list[Grade] = []
    for reply in replies:
        if (value := final_answer(reply, numbers.stated_value, numbers.last_value)) is None:
            grades.append(Grade(None))
            continue
        # Spellings of one value must vote together.
        same = (g for g in dict.fromkeys(grades) if g.answer and equal(g.answer, value))
        vote = next(same, Grade(value)).answer
        grades.append(Grade(vote, any(equal(each, value) for each in expected)))
    return grades


def _grade_words(reply: Reply, answers: Sequence[str]) -> Grade:
    def opening(statement: str) -> str | None:
        return next(iter(sentences(without_text_commands(statement))), None)

    final = final_answer(reply, opening, lambda text: text)
    if final is None:
        return Grade(None)
    return Grade(plain(final), any(phrases.concludes(final, answer) for answer in answers))
