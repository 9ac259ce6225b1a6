"""Which of an agent's steps get a tournament, and when their other candidates start."""

import time
from itertools import islice, pairwise

from verifier.core.actions.effects import Effect, effect_of, may_be_harmless
from verifier.core.pipeline.jobs import Job
from verifier.core.reasons import Reason
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.protocol import Delta

#: What each value of `sampling` returns unjudged.
SKIPPED: dict[str, dict[Effect, Reason]] = {
    "auto": {"read": Reason.ONLY_READS},
    "edits": {"read": Reason.ONLY_READS, "run": Reason.ONLY_RUNS},
}
#: Starting the others late saves their tokens if the step is skipped, and costs the time of one
#: answer if it is not. They wait if a skip is at least this likely.
LIKELY = 0.4
#: The chance of a skip after a step that was or was not skipped, as in public agent transcripts.
#: It counts for a few steps, beside the conversation's own recent ones.
_USUAL_CHANCE = {True: 0.5, False: 0.2}
_USUAL_STEPS = 4
_RECENT_STEPS = 20
_LOOKING_BACK_SECONDS = 0.03  # of CPU time, since it blocks the event loop


class Sampling:
    def __init__(self, job: Job) -> None:
        conversation = job.record.conversation
        applies = conversation.tools and len(job.sources) > 1 and job.sources[0].target
        self._skipped = SKIPPED.get(job.settings.sampling, {}) if applies else {}
        self._others_wait = bool(self._skipped) and self._chance_of_skip(conversation) >= LIKELY
        self._judged_tools = {t.name for t in conversation.tools if not may_be_harmless(t.name)}
        #: The first candidate may yet be returned unjudged.
        self.is_open = bool(self._skipped)
        self.reason: Reason | None = None

    @property
    def holds_others(self) -> bool:
        return self.is_open and self._others_wait

    def watch(self, delta: Delta) -> None:
        """A tool's name comes before its arguments, and may show that the step will be judged."""
        name = delta.call.startswith("\n") and delta.call[1:].partition(" ")[0]
        if name in self._judged_tools:
            self.is_open = False

    def decide(self, effect: Effect) -> None:
        self.is_open, self.reason = False, self._skipped.get(effect)

    def _chance_of_skip(self, conversation: Conversation) -> float:
        steps = (turn for turn in reversed(conversation.turns) if turn.role == "assistant")
        newest_first, end = [], time.thread_time() + _LOOKING_BACK_SECONDS
        for step in islice(steps, _RECENT_STEPS):
            newest_first.append(effect_of(step.tool_calls) in self._skipped)
            if time.thread_time() > end:
                break
        last = bool(newest_first) and newest_first[0]
        followers = [later for later, earlier in pairwise(newest_first) if earlier == last]
        usual = _USUAL_STEPS * _USUAL_CHANCE[last]
        return (usual + sum(followers)) / (_USUAL_STEPS + len(followers))
