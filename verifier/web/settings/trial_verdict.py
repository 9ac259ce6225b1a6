"""The verifier card's Test: one real verdict, on two answers of which one is plainly wrong."""

import asyncio
from dataclasses import dataclass

from django.utils.translation import gettext as _

from verifier.core.errors import LavError
from verifier.core.llm.client import LlmClient
from verifier.core.routes.route import Target
from verifier.core.runs.events import VerdictPlanned
from verifier.core.runs.run import Run, new_record
from verifier.core.settings.groups import Settings
from verifier.core.tournament.schedule import Match
from verifier.core.verdicts.asking import Verifier
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.reply import Reply
from verifier.web.settings.probe import ANSWER_SECONDS

QUESTION = "What is the capital of France?"
#: The right answer is second, so that a verifier that always prefers the first does not pass.
ANSWERS = (Reply("The capital of France is Lyon."), Reply("The capital of France is Paris."))


@dataclass(frozen=True)
class Trial:
    verifier: str
    wrong: float
    right: float
    seconds: float
    tokens: int


async def trial_verdict(llm: LlmClient, verifier: Target, settings: Settings) -> Trial:
    """Raises the verdict's LavError. History does not keep it."""
    await llm.ensure_ready(verifier)
    run = Run(new_record("dashboard", conversation=Conversation.of(QUESTION)), ())
    match, asked = Match(0, (0, 1), "ring"), Verifier(llm, verifier, settings, run)
    run.emit(VerdictPlanned(match))
    try:
        rewards = await asyncio.wait_for(asked.judge(match, ANSWERS), ANSWER_SECONDS)
    except TimeoutError:
        raise LavError(_("No answer came within %s seconds.") % ANSWER_SECONDS) from None
    if rewards is None:
        raise asked.failures[match.id]
    return Trial(verifier.name, rewards[0], rewards[1], run.elapsed, run.record.usage.total)
