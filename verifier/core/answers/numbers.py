"""Reads the number or formula that a reply ends on."""

import re
from fractions import Fraction

from verifier.core.answers.statements import normalized, sentences, without_text_commands

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
# Commas group digits only in threes, so that "3,4" is two numbers.
_NUMBER = (
    r"(?P<minus>(?<![0-9A-Za-z)])-)?[$€£¥]?(?:(?P<whole>[0-9]+) (?=[0-9]+/[1-9]))?"
    r"(?P<digits>(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,3}(?![0-9]))?(?:/(?P<divisor>0*[1-9][0-9]*))?"
    rf"(?: (?P<scale>{'|'.join(_SCALES)})\b)?"
)
_SIGN = r"\s*(?:%|°[CF]?)?"
_UNIT = r"(?:\s+(?!or\b|pi\b|[ixy]\b)[^\W\d]+(?:\^[23])?|[\u3400-\u9fff]+|[ckm]m|kg)"
_BARE_NUMBER = re.compile(rf"\+?{_NUMBER}{_SIGN}")
_QUANTITY = re.compile(rf"\+?{_NUMBER}{_SIGN}{_UNIT}{{0,3}}(?:\s+\([^()]*\))?")
_LONGEST_NUMBER = 400
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(-?[0-9]+)\}\{([0-9]+)\}")
_LATEX_SIGNS = {"{,}": ",", "\\$": "$", "\\%": "%", "\\!": "", "\\,": " ", "\\ ": " "}
_DEGREES = re.compile(r"\^\{?\\circ\}?")
_DELIMITED = (
    r"\$\$(?P<a>[^$]+)\$\$|\\\[(?P<b>(?s:.{1,400}?))\\\]|\\\((?P<c>.{1,400}?)\\\)"
    r"|(?<!\\)\$(?P<d>(?:\\\$|[^$\s])(?:\\\$|[^$\n])*?)(?<![\s\\])\$(?![0-9])"
)
_FORMULA = re.compile(_DELIMITED)
_TERM = re.compile(
    rf"{_DELIMITED}|(?P<unit>\b[a-z]{{0,2}}m\^[23])"
    rf"|(?<!\S)(?P<e>[!-~√π]*?(?:\\[a-z]|[\^√π])[!-~√π]*)|{_NUMBER}"
)
_PROSE = re.compile(
    r"(?<![\\{a-zA-Z])(?!sqrt|sin|cos|tan|log|ln|pi)[a-zA-Z]{2}(?:[a-zA-Z]|[\s,'’]+[\w$]| -\d)"
    r"|[\u3400-\u9fff:]"
)
_LEAD_IN = re.compile(r"(?:[\s*_\"'~≈]|about|approximately|exactly|[a-z] ?=)*")
_DENIED = re.compile(r"(?:\bnot|n't|rather than|instead of|不是)\W{0,3}\Z")
_WORKING = re.compile(r"[^,]*=|\s*(?:times|plus|minus|divided by|[-+×*]) \W?[0-9]")
_HEDGED = re.compile(r"\W{0,3}(?:or|或者?)\s*\W?[0-9]")


def as_number(text: str, *, with_unit: bool = False) -> Fraction | None:
    """The value of a text that is one number and nothing else."""
    text = _DEGREES.sub("°", without_text_commands(bare(text)))
    for written, meant in _LATEX_SIGNS.items():
        text = text.replace(written, meant)
    text = _LATEX_FRACTION.sub(r" \1/\2", text).replace("- ", "-")
    number = (_QUANTITY if with_unit else _BARE_NUMBER).fullmatch(" ".join(text.split()))
    if not number or len(text) > _LONGEST_NUMBER:
        return None
    size = Fraction(number["digits"].replace(",", "") + (number["exponent"] or ""))
    size = size / int(number["divisor"] or 1) + int(number["whole"] or 0)
    size *= _SCALES.get(number["scale"], 1)
    return -size if number["minus"] else size


def bare(formula: str) -> str:
    """Without the delimiters and punctuation around it."""
    formula = normalized(formula).strip("*_`\"' ").rstrip(".,;。* ")
    delimited = _FORMULA.fullmatch(formula)
    return (_inside(delimited) if delimited else formula).strip().rstrip(".,")


def is_formula(text: str) -> bool:
    """Whether it is maths with no words around it."""
    text = bare(text)
    return bool(re.search(r"[0-9\\^√π]", text)) and not _PROSE.search(text)


def stated_value(statement: str) -> str | None:
    """The value with which a statement opens. None for words or working; blank for a hedge."""
    sentence = next(iter(sentences(statement)), "")
    for whole in (statement, sentence):
        if as_number(whole, with_unit=True) is not None or is_formula(whole):
            return _value(whole)
    lead_in = _LEAD_IN.match(sentence)
    term = _TERM.match(sentence, lead_in.end() if lead_in else 0)
    if not term or _WORKING.match(sentence, term.end()):
        return None
    return "" if _HEDGED.match(sentence, term.end()) else _value(_inside(term))


def last_value(text: str) -> str | None:
    """The last number or formula that the text does not deny."""
    if "\n" not in text and is_formula(text):
        return _value(text)
    for term in reversed(list(_TERM.finditer(text))):
        denied = _DENIED.search(text[max(0, term.start() - 20) : term.start()])
        if not (term["unit"] or denied) and re.search(r"[0-9\\π]", term[0]):
            return _value(_inside(term))
    return None


def _inside(term: re.Match[str]) -> str:
    return next((text for name in "abcde" if (text := term.groupdict().get(name))), term[0])


def _value(formula: str) -> str:
    """One spelling for each number, even at the end of an equation. Anything else is kept."""
    result = re.split(r"=|≈|\\approx", bare(formula))[-1]
    number = as_number(result, with_unit=True)
    is_list = re.search(r"=.*[,;] .*=", formula)
    return bare(formula) if number is None or is_list else str(number)
