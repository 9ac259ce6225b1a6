"""The choices of a multiple-choice row."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from verifier.core.answers.statements import plain
from verifier.core.i18n import gettext_noop
from verifier.storage.files.problems import RowError
from verifier.storage.files.rows import Row, as_text, decoded

LETTERS = ascii_uppercase[:16]

_LABEL = r"\(?([A-Pa-p]) ?[.):、]\s*"
_INSTRUCTION = "End your reply with “Answer: X”, where X is the letter of your choice."


def read_choices(row: Row) -> dict[str, str]:
    """By the file's own labels, or else by letter. Empty where the row has none."""
    items = row.items("choices")
    if len(items) == 1:
        match decoded(items[0]):
            case {"label": list(labels), "text": list(texts)}:
                return _checked(dict(zip(map(str, labels), texts, strict=False)))
            case dict(labelled):
                return _checked(labelled)
            case str(text):
                items = list(_split(text))
    texts = [as_text(i.get("text", i) if isinstance(i, dict) else i, "choices") for i in items]
    opened = [re.match(_LABEL, text) for text in texts]
    if all(found and found[1].upper() == c for found, c in zip(opened, LETTERS, strict=False)):
        texts = [re.sub(_LABEL, "", text, count=1) for text in texts]
    return _checked(dict(zip(ascii_uppercase, texts, strict=False))) if texts else {}


def listing(choices: Mapping[str, str], *, generates: bool) -> str:
    """The text that follows the question."""
    lines = [f"{letter}. {text}" for letter, text in zip(LETTERS, choices.values(), strict=False)]
    return "\n".join([*lines, "", _INSTRUCTION] if generates else lines)


def letter_of(answer: str, choices: Mapping[str, str]) -> str:
    """`answer` is a choice's label, its text, or both."""
    labelled = re.match(_LABEL, answer)
    ways: Sequence[tuple[str, list[str]]] = (
        (answer, list(choices)),
        (answer, list(choices.values())),
        (labelled[1] if labelled else answer, list(choices)),
    )
    for wanted, among in ways:
        for spelling in (str, plain):
            if spelling(wanted) in (spelled := list(map(spelling, among))):
                return LETTERS[spelled.index(spelling(wanted))]
    if answer.isdecimal():
        raise unclear_count(answer)
    message = gettext_noop("The answer “%(text)s” is not one of the choices.")
    raise RowError(message, {"text": answer[:40]})


def unclear_count(number: str) -> RowError:
    message = gettext_noop(
        "“%(text)s” could count from 0 or from 1. Give its column the role from-0 or from-1."
    )
    return RowError(message, {"text": number[:40]})


def _split(text: str) -> list[str]:
    """Choices that were typed into one cell."""
    labelled = re.match(_LABEL, text) and r"[\s,;|]+(?=\(?[B-Pb-p] ?[.):、]\s)"
    for separator in filter(None, ("\n", labelled, r"\|", "[;；]", "[,，]")):
        if len(parts := [part for part in re.split(separator, text) if part.strip()]) > 1:
            return parts
    return [text]


def _checked(choices: Mapping[str, object]) -> dict[str, str]:
    texts = {label: as_text(text, "choices") for label, text in choices.items()}
    if not 2 <= len(texts) <= len(LETTERS) or not all(texts.values()):
        message = gettext_noop("Needs 2 to %(most)s choices, none of them blank.")
        raise RowError(message, {"most": len(LETTERS)})
    return texts
