"""Writes the prompts of one run's verdicts, each short enough for the verifier."""

from collections.abc import Sequence
from functools import partial

from verifier.core.llm.questions import QuestionWriter
from verifier.core.runs import events
from verifier.core.runs.run import Run
from verifier.core.tournament.schedule import Match
from verifier.core.verdicts.context import Context, build_context
from verifier.core.verdicts.evidence import Evidence, called_schemas, candidate_text
from verifier.core.verdicts.prompt import Brief, Lineup, verdict_question
from verifier.core.verdicts.window import Window, size_of
from verifier.core.wire.question import Question
from verifier.core.wire.reply import Reply

SMALLEST_CONTEXT_TOKENS = 128
SMALLEST_EVIDENCE_TOKENS = 256


class Drafter:
    def __init__(
        self, run: Run, brief: Brief, window: Window, tokens: int, evidence: Evidence | None
    ) -> None:
        """`tokens` is the most for the conversation, and for each candidate of `evidence`."""
        self._run = run
        self._brief = brief
        self._window = window
        self._tokens = tokens
        self._evidence = evidence
        self._contexts: dict[int, Context] = {}

    def whole(self, match: Match, shown: Sequence[Reply]) -> Question:
        """The prompt as the settings have it, whatever has been learnt about the model."""
        lineup = self._lineup(match, shown, self._tokens)
        return verdict_question(self._context(self._tokens), lineup, self._brief, frozenset())

    def fitting(self, match: Match, shown: Sequence[Reply]) -> tuple[QuestionWriter, Question]:
        """The prompt's writer, and what it writes for a model that refuses nothing."""
        lineup, context = self._lineup(match, shown, self._tokens), self._context(self._tokens)
        aim = self._window.aim
        if aim is not None and self._size(context, lineup) > aim:
            if self._evidence:
                shared = min(self._size(context, Lineup(("",) * len(shown))), aim // 2)
                each = self._step_down((aim - shared) // len(shown), SMALLEST_EVIDENCE_TOKENS)
                lineup = self._lineup(match, shown, each)
            # Even beside long candidates, the verifier needs some of the conversation.
            room = max(aim - self._size(Context(()), lineup), aim // 8)
            context = self._context(self._step_down(room, SMALLEST_CONTEXT_TOKENS))
        writer = partial(verdict_question, context, lineup, self._brief)
        question = writer(frozenset())
        self._window.admit(question)
        return writer, question

    def _size(self, context: Context, lineup: Lineup) -> int:
        return size_of(verdict_question(context, lineup, self._brief, frozenset()))

    def _step_down(self, room: int, least: int) -> int:
        """One of a few fixed sizes, so that verdicts keep sharing a cached prefix."""
        tokens = self._tokens
        while tokens > max(room, least):
            tokens = tokens * 3 // 4
        return max(tokens, least)

    def _context(self, tokens: int) -> Context:
        if tokens not in self._contexts:
            conversation, compact = self._run.record.conversation, self._brief.compact
            self._contexts[tokens] = build_context(conversation, tokens, compact=compact)
            if (cut := self._contexts[tokens].cut) and tokens == min(self._contexts):
                self._run.emit(events.ContextWasCut(cut))
        return self._contexts[tokens]

    def _lineup(self, match: Match, shown: Sequence[Reply], tokens: int) -> Lineup:
        if self._evidence:
            texts = tuple(self._evidence.text(index, tokens) for index in match.candidates)
            return Lineup(texts, cached=True)
        return Lineup(
            tuple(map(candidate_text, shown)),
            schemas=called_schemas(self._run.record.conversation.tools, shown),
            declined=any(reply.declined for reply in shown),
        )
