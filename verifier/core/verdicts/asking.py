"""Gets the verdicts of one run from the verifier."""

import hashlib
from collections import Counter
from collections.abc import Sequence, Set
from functools import partial
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from verifier.core.errors import LavError, UpstreamRefusal
from verifier.core.llm.client import LlmClient
from verifier.core.routes.route import Target
from verifier.core.runs import events
from verifier.core.runs.run import Run
from verifier.core.settings.groups import Settings
from verifier.core.tournament.schedule import Match, Rewards
from verifier.core.verdicts.context import Context, build_context
from verifier.core.verdicts.prompt import Scoring, verdict_question
from verifier.core.verdicts.reading import UnreadableVerdict, read_verdict
from verifier.core.verdicts.tokens import IMAGE_TOKENS, estimate_tokens
from verifier.core.wire.codec import encode
from verifier.core.wire.question import Feature, Question
from verifier.core.wire.refusals import is_too_long
from verifier.core.wire.reply import Reply

SMALLEST_CONTEXT_TOKENS = 128


class CachedVerdict(Struct, frozen=True):
    rewards: Rewards
    reply: Reply


class VerdictCache(Protocol):
    """A key stands for the verifier, the whole prompt, and which repeat of that prompt it is.

    `index` is the verdict's in its run.
    """

    async def get(self, index: int, key: str) -> CachedVerdict | None: ...

    async def put(self, index: int, key: str, verdict: CachedVerdict) -> None: ...


def scoring_for(settings: Settings, verifier: Target) -> Scoring:
    if settings.scoring == "auto":
        return verifier.route.capabilities.scoring
    return "choice" if settings.scoring == "choice" else "scores"


class Verifier:
    def __init__(
        self,
        llm: LlmClient,
        target: Target,
        settings: Settings,
        run: Run,
        cache: VerdictCache | None = None,
    ) -> None:
        self.scoring = scoring_for(settings, target)
        self.failures: dict[int, LavError] = {}  # by verdict
        self._llm = llm
        self._target = target
        self._settings = settings
        self._run = run
        self._cache = cache
        self._asked = Counter[bytes]()
        self._context: Context | None = None
        self._context_tokens = settings.verifier_context_tokens
        if limit := target.route.capabilities.context_tokens:
            self._context_tokens = min(self._context_tokens, limit)

    async def judge(self, match: Match, shown: Sequence[Reply]) -> Rewards | None:
        """The rewards, or None once the failure is on the run's record."""
        try:
            rewards = await self._recall_or_ask(match.id, shown)
        except LavError as error:
            self.failures[match.id] = error
            self._run.emit(events.VerdictFailed(match.id, error.failure))
            return None
        self._run.emit(events.VerdictScored(match.id, rewards))
        return rewards

    async def _recall_or_ask(self, index: int, shown: Sequence[Reply]) -> Rewards:
        if self._cache is None:
            return (await self._ask(index, shown)).rewards
        key = self._cache_key(shown)
        if verdict := await self._cache.get(index, key):
            self._run.emit(events.VerdictRecalled(index, verdict.reply))
        else:
            verdict = await self._ask(index, shown)
            await self._cache.put(index, key, verdict)
        return verdict.rewards

    async def _ask(self, index: int, shown: Sequence[Reply]) -> CachedVerdict:
        may_ask_again = True
        while True:
            context = self._current_context()
            try:
                reply = await self._llm.ask(
                    self._target,
                    partial(self._question, context, shown),
                    partial(self._run.emit, events.VerifierCalled(index)),
                )
                self._run.emit(events.VerifierAnswered(reply, index))
                return CachedVerdict(read_verdict(reply, self.scoring), replace(reply, tokens=()))
            except UnreadableVerdict:
                if not may_ask_again:
                    raise
                may_ask_again = False
            except UpstreamRefusal as error:
                if not (is_too_long(error) and self._halve(context)):
                    raise

    def _question(
        self, context: Context, shown: Sequence[Reply], refused: Set[Feature]
    ) -> Question:
        return verdict_question(
            context,
            *shown,
            criteria=self._settings.criteria,
            scoring=self.scoring,
            effort=self._settings.verifier_effort,
            refused=refused,
            compact=self._target.route.capabilities.compact_prompts,
        )

    def _current_context(self) -> Context:
        if self._context is None:
            self._context = build_context(
                self._run.record.conversation,
                self._context_tokens,
                compact=self._target.route.capabilities.compact_prompts,
            )
            if self._context.cut:
                self._run.emit(events.ContextWasCut(self._context.cut))
        return self._context

    def _halve(self, too_long: Context) -> bool:
        """Whether there is a shorter context to try. Another verdict may have made it already."""
        if too_long is self._context:
            size = sum(
                IMAGE_TOKENS if part.image else estimate_tokens(part.text)
                for part in too_long.parts
            )
            self._context_tokens = min(self._context_tokens, size) // 2
            if self._context_tokens < SMALLEST_CONTEXT_TOKENS:
                return False
            self._context = None
        return True

    def _cache_key(self, shown: Sequence[Reply]) -> str:
        route = self._target.route
        verifier = (self._llm.model_identity(self._target), route.extra_body)
        question = self._question(self._current_context(), shown, frozenset())
        prompt = hashlib.sha256(encode([verifier, question])).digest()
        self._asked[prompt] += 1
        return f"{prompt.hex()[:48]}-{self._asked[prompt]}"
