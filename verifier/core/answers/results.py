"""The result that a reply arrives at, on which different replies can agree."""

import re
from fractions import Fraction

from verifier.core.answers.final import final_answer
from verifier.core.answers.numbers import last_value, stated_value
from verifier.core.answers.statements import plain, sentences, without_text_commands
from verifier.core.wire.reply import Reply

_ENDING = 600  # characters of a reply
_QUESTION = 4000  # characters at the end of the user's message
_MOST_WORDS = 3
_LETTER = re.compile(r"\(?([A-J])(?:[).:]|$)")
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")
_DIGITS = re.compile(r"\d+(?:\.\d+)?")


def result_of(reply: Reply, question: str) -> str | None:
    """A short answer that the reply announces, or else a new number in its last sentence."""

    def unannounced(text: str) -> str | None:
        # A number in code, in JSON or in a list's last item is no result.
        if text.endswith(("```", "}", "]")) or _LIST_ITEM.match(text.rpartition("\n")[2]):
            return None
        value = next(map(last_value, sentences(text)[-1:]), None)
        # "In 45 days it is Friday" does not agree with "In 45 days it is Monday".
        given = _DIGITS.findall(question[-_QUESTION:].replace(",", ""))
        return None if value and any(str(Fraction(n)) == value for n in given) else value

    if reply.tool_calls or reply.declined:
        return None
    return final_answer(reply, _announced, unannounced, _ENDING)


def _announced(statement: str) -> str | None:
    if (value := stated_value(statement)) is not None:
        return value
    statement = without_text_commands(statement).strip(" *")
    if letter := _LETTER.match(statement):
        return letter[1]
    words = plain(next(iter(sentences(statement)), ""))
    return words if 0 < len(words.split()) <= _MOST_WORDS else None
