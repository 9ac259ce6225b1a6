"""Asks the verifier until its reply is whole and readable."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from verifier.core.errors import UpstreamRefusal
from verifier.core.llm.client import LlmClient
from verifier.core.llm.questions import QuestionWriter
from verifier.core.routes.route import Target
from verifier.core.runs import events
from verifier.core.runs.run import Run
from verifier.core.verdicts.reading import UnreadableVerdict
from verifier.core.verdicts.window import Window
from verifier.core.wire.question import Question
from verifier.core.wire.refusals import is_too_long
from verifier.core.wire.reply import Reply

T = TypeVar("T")


async def ask_until_read(
    llm: LlmClient,
    target: Target,
    run: Run,
    window: Window,
    draft: Callable[[], Awaitable[tuple[QuestionWriter, Question]]],
    read: Callable[[Reply], T],
    *,
    verdict: int | None = None,
    on_first_token: Callable[[], None] | None = None,
) -> T:
    """An unreadable reply is asked for once more.

    A prompt that is too long narrows `window`, and `draft` writes a shorter one or raises.
    """
    may_ask_again = True
    called = partial(run.emit, events.VerifierCalled(verdict))
    while True:
        writer, question = await draft()
        try:
            reply = await llm.ask(target, writer, called, on_first_token=on_first_token)
            run.emit(events.VerifierAnswered(reply, verdict))
            if not window.was_cut(question, reply.usage):
                return read(reply)
        except UnreadableVerdict:
            if not may_ask_again:
                raise
            may_ask_again = False
        except UpstreamRefusal as error:
            if not is_too_long(error):
                raise
            window.refused(question, error)
