"""Which of an agent's steps get a tournament, and when their other candidates start."""

import asyncio
import time
from itertools import pairwise
from typing import NamedTuple

from verifier.core.actions.effects import Effect, effect_of, may_be_harmless
from verifier.core.pipeline.jobs import Job
from verifier.core.reasons import Reason
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.protocol import Delta


class Waiting(NamedTuple):
    #: Starting the others late saves their tokens if the step is skipped, and costs the time of
    #: one answer if it is not. They wait if the chance of a skip is at least this.
    least_chance: float
    #: That chance after a judged and after a skipped step, as in public transcripts of an agent.
    usual_chances: tuple[float, float]


#: What each value of `sampling` returns unjudged.
SKIPPED: dict[str, dict[Effect, Reason]] = {
    "auto": {"read": Reason.ONLY_READS},
    "edits": {"read": Reason.ONLY_READS, "run": Reason.ONLY_RUNS},
}
#: `edits` is chosen to save money, so it waits more readily.
WAITING = {"auto": Waiting(0.45, (0.15, 0.53)), "edits": Waiting(0.2, (0.5, 0.8))}
#: A usual chance counts as this many of the conversation's own recent steps.
_USUAL_STEPS = 6
_RECENT_STEPS = 20
_LOOKING_BACK_SECONDS = 0.03  # of CPU time, since it blocks the event loop


class Sampling:
    def __init__(self, job: Job) -> None:
        conversation = job.record.conversation
        names = {tool.name for tool in conversation.tools}
        self._judged_tools = {name for name in names if not may_be_harmless(name)}
        applies = names != self._judged_tools and len(job.sources) > 1 and job.sources[0].target
        mode = job.settings.sampling
        self._skipped = SKIPPED.get(mode, {}) if applies else {}
        self._others_wait = bool(self._skipped) and _is_worth_waiting(conversation, mode)
        #: The first candidate may yet be returned unjudged.
        self.is_open = bool(self._skipped)
        self.reason: Reason | None = None
        self.named_a_writer = asyncio.Future[None]()

    @property
    def holds_others(self) -> bool:
        return self.is_open and self._others_wait

    def watch(self, delta: Delta) -> None:
        """A tool's name comes before its arguments, and may show that the step will be judged."""
        name = delta.call.startswith("\n") and delta.call[1:].partition(" ")[0]
        if self.is_open and name in self._judged_tools:
            self.is_open = False
            self.named_a_writer.set_result(None)

    def decide(self, effect: Effect) -> None:
        self.is_open, self.reason = False, self._skipped.get(effect)


def _is_worth_waiting(conversation: Conversation, mode: str) -> bool:
    steps = [turn for turn in conversation.turns if turn.role == "assistant"][-_RECENT_STEPS:]
    if not steps:
        return True  # an agent starts by looking around
    newest_first, end = [], time.thread_time() + _LOOKING_BACK_SECONDS
    for step in reversed(steps):
        newest_first.append(effect_of(step.tool_calls) in SKIPPED[mode])
        if time.thread_time() > end:
            break
    last = newest_first[0]
    followers = [later for later, earlier in pairwise(newest_first) if earlier == last]
    usual = _USUAL_STEPS * WAITING[mode].usual_chances[last]
    chance = (usual + sum(followers)) / (_USUAL_STEPS + len(followers))
    return chance >= WAITING[mode].least_chance
