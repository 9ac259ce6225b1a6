"""Reads which choice of a multiple-choice question a reply settles on."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from verifier.core.answers.statements import plain, sentences, without_text_commands
from verifier.evaluation.grading.phrases import asserts

_LETTER = r"(?<![A-Za-z0-9'’°])(?P<letter>[A-Z]|(?<=\()[a-z](?=\)))(?![A-Za-z0-9'’+#]|-\w|\.\w)"
_OPENING = re.compile(rf"(?:\W|(?i:option|choice|letter|therefore|clearly)|选项)*?{_LETTER}")
_ALONE = re.compile(r"\W*([A-Za-z])\W*")
_LABELLED = re.compile(rf"^[*(\[ ]*{_LETTER}(?:[.):\]]|\**$)", re.MULTILINE)
_CONCLUSIONS = [
    re.compile(rf"{_LETTER}\W* is (?:the )?(?:correct|right|best|answer|most)"),
    re.compile(rf"(?:\b(?:choose|pick|select|go with)(?: option)?|选择?)\W*{_LETTER}"),
    re.compile(
        rf"(?:(?i:\b(?:is|be|so|thus|hence|therefore|option|choice))|'s|[:是])\W*{_LETTER}\W*$"
    ),
    re.compile(rf"(?:\bis|:)(?: option)? \W*{_LETTER}[.)]"),
    re.compile(rf"\({_LETTER}\)\W*$"),
]
_ENGLISH_WORD = re.compile(r"[AI] (?!because|since|as\b|is\b|which|or\b|and\b)[a-z]")
_AND_ANOTHER = re.compile(r"[*)\]]*\s*(?:,|/|、|,? ?or|,? ?and|或)\s*[*(\[]*(?![AI] [a-z])[A-Z]\b")
_DOUBT = re.compile(r"\b(?:not|neither|wrong|incorrect|out|or|if)\b|n't|不|错", re.IGNORECASE)


def stated_choice(statement: str, choices: Sequence[str]) -> str | None:
    """The letter with which a statement opens. Blank where it names several."""
    statement = without_text_commands(statement).strip()
    if alone := _ALONE.fullmatch(statement):
        return alone[1].upper()
    if quoted := _quoted(statement, choices):
        return quoted
    opening = _OPENING.match(statement)
    if not opening or _ENGLISH_WORD.match(statement, opening.start("letter")):
        return _named(statement, choices)
    return "" if _AND_ANOTHER.match(statement, opening.end()) else opening["letter"].upper()


def last_choice(text: str, choices: Sequence[str]) -> str | None:
    """For a reply that announces no answer. A letter that is merely discussed does not count."""
    if not (last := "".join(sentences(text)[-1:])):
        return None
    if alone := _ALONE.fullmatch(last):
        return alone[1].upper()
    clause = re.split(r"[,;] (?=so|thus|hence|therefore)", last)[-1]
    concluded = {found["letter"].upper() for way in _CONCLUSIONS for found in way.finditer(clause)}
    if len(concluded) == 1 and not _DOUBT.search(clause):
        return concluded.pop()
    # "B. Mars", as the reply's first or last line, unless it lists the other choices too.
    labelled = list(_LABELLED.finditer(text))
    if len(labelled) == 1 and (labelled[0].start() == 0 or "\n" not in text[labelled[0].end() :]):
        denied = _DOUBT.search(text[labelled[0].end() :].partition("\n")[0])
        letter = labelled[0]["letter"].upper()
        return None if denied and _quoted(text[labelled[0].end() :], choices) != letter else letter
    return None if labelled else _named(last, choices)


def _quoted(text: str, choices: Sequence[str]) -> str | None:
    lettered = zip(ascii_uppercase, choices, strict=False)
    return next((letter for letter, choice in lettered if plain(choice) == plain(text)), None)


def _named(sentence: str, choices: Sequence[str]) -> str | None:
    """The one choice on whose words the sentence ends."""
    named = [
        letter
        for letter, choice in zip(ascii_uppercase, choices, strict=False)
        if asserts(sentence, choice)
    ]
    if len(named) != 1:
        return None
    return named[0] if plain(sentence).endswith(plain(choices[ord(named[0]) - ord("A")])) else None
