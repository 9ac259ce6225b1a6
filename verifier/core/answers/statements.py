"""Finds the places where a text states its answer."""

import re
import unicodedata
from collections.abc import Iterator

#: Only the end of a longer reply is searched, which bounds the time that grading takes.
SEARCHED = 6_000

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_TAG = re.compile(r"<answer>([^<]*)</answer>", re.IGNORECASE)
_LAST_LINE = re.compile(r"(?:\A|\s)#### *(\S[^\n]*)\Z")  # how GSM8K ends a worked solution
_ANNOUNCEMENT = re.compile(
    r"(?<!this )(?<!that )(?<!wrong )(?<!incorrect )"
    r"(?:\banswer|\b(?:correct|right|best|final) (?:option|choice))"
    r"(?: to (?:the|this|your) question)?[\"*_ ]*"
    r"(?:(?:is|would be|should be|must be)\b[*_ ]*:?|:|=|(?=\n))"
    r"|答案(?:应该)?(?:[是为]:?|:)|(?:故|应|所以)选",
    re.IGNORECASE,
)
_FIRST_LINE = re.compile(r"[\s*_]*(?:\$\$[^$]*\$\$|\\\[.*?\\\]|[^\n]*)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:St|Dr|Mr|Mt)\.)\s+|(?<=。)|\n+")
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|correction|on second thought)\b[,:.!—]|等等,|不对,", re.IGNORECASE
)
_TEXT_COMMAND = re.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox)\s*\{([^{}]*)\}")
_FRACTION_SIGN = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_WRAPPING = " \"'`*“”‘’。"


def normalized(text: str) -> str:
    """Without full-width forms and other spellings that mean the same."""
    text = _FRACTION_SIGN.sub(" ", text.replace("²", "^2").replace("³", "^3"))
    return unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/").strip()


def without_text_commands(latex: str) -> str:
    return _TEXT_COMMAND.sub(r" \1", latex)


def plain(text: str) -> str:
    """Without case, spacing, quotes and a full stop."""
    text = " ".join(normalized(text).split()).casefold()
    return text.lstrip(_WRAPPING).rstrip(_WRAPPING + ".!") or text


def sentences(text: str) -> list[str]:
    return [
        sentence.strip() for sentence in _SENTENCE_END.split(text) if re.search(r"\w", sentence)
    ]


def after_second_thoughts(text: str) -> str:
    """What follows the last "Wait," or the like, which withdraws what came before."""
    return _SECOND_THOUGHT.split(text)[-1]


def statements(text: str) -> list[str]:
    """What stands in a \\boxed{} or follows "Answer:" and the like, the last one first."""
    found = [*_boxes(text), *((tag.start(1), tag[1]) for tag in _TAG.finditer(text))]
    if last := _LAST_LINE.search(text):
        found.append((last.start(1), last[1]))
    for announced in _ANNOUNCEMENT.finditer(text):
        if line := _FIRST_LINE.match(text, announced.end()):
            found.append((announced.start(), line[0].strip(" \n*_")))
    return [stated.strip() for _, stated in sorted(found, reverse=True) if stated.strip()]


def _boxes(text: str) -> Iterator[tuple[int, str]]:
    openings = {box.end() for box in _BOX.finditer(text)}
    stack = []
    for brace in re.finditer(r"(?<!\\)[{}]", text):
        if brace[0] == "{":
            stack.append(brace.end())
        elif stack and (start := stack.pop()) in openings:
            yield start, text[start : brace.start()]
