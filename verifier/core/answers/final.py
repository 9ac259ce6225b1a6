"""The answer that a reply ends on."""

from collections.abc import Callable

from verifier.core.answers.statements import SEARCHED, after_second_thoughts, normalized, statements
from verifier.core.wire.reply import Reply
from verifier.core.wire.thinking import outside_thinking

#: Gives None where the text holds no answer, and a blank where it hedges between several.
Reader = Callable[[str], str | None]


def final_answer(
    reply: Reply, stated: Reader, unannounced: Reader, searched: int = SEARCHED
) -> str | None:
    """A reply that was cut off has an answer only if it announced one."""
    whole = normalized(outside_thinking(reply.text)[-searched:])
    for text in dict.fromkeys([after_second_thoughts(whole).strip(), whole]):
        for statement in statements(text):
            if (answer := stated(statement)) is not None:
                return answer or None
        if reply.finish != "length" and (answer := unannounced(text)):
            return answer
    return None
