"""Gets the verdicts of one run from the verifier."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from verifier.core.errors import LavError
from verifier.core.llm.client import LlmClient
from verifier.core.llm.questions import QuestionWriter
from verifier.core.routes.route import Target
from verifier.core.runs import events
from verifier.core.runs.run import Run
from verifier.core.settings.groups import Settings
from verifier.core.tournament.schedule import Match, Rewards
from verifier.core.verdicts.criteria import rubric
from verifier.core.verdicts.drafting import Drafter
from verifier.core.verdicts.evidence import Evidence, demands
from verifier.core.verdicts.prompt import Brief, Scoring
from verifier.core.verdicts.reading import read_verdict
from verifier.core.verdicts.retrying import ask_until_read
from verifier.core.verdicts.window import Window
from verifier.core.wire.codec import encode
from verifier.core.wire.question import Question
from verifier.core.wire.reply import Reply
from verifier.core.wire.requirements import Requirements

Signal = Callable[[], None]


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
        *,
        requirements: Requirements | None = None,
        evidence: Evidence | None = None,
    ) -> None:
        self.scoring = scoring_for(settings, target)
        self.failures: dict[int, LavError] = {}  # by verdict
        self._llm = llm
        self._target = target
        self._run = run
        self._cache = cache
        self._asked = Counter[bytes]()
        self._window = Window(llm.quirks.prompt_limit(target))
        capabilities = target.route.capabilities
        brief = Brief(
            rubric=rubric(settings.criteria, bool(run.record.conversation.tools)),
            scoring=self.scoring,
            effort=settings.verifier_effort,
            demands=demands(requirements) if requirements else "",
            role=evidence.role if evidence else "",
            compact=capabilities.compact_prompts,
        )
        tokens = settings.verifier_context_tokens
        tokens = min(tokens, capabilities.context_tokens or tokens)
        self._drafter = Drafter(run, brief, self._window, tokens, evidence)

    async def judge(
        self, match: Match, shown: Sequence[Reply], on_first_token: Signal | None = None
    ) -> Rewards | None:
        """The rewards, or None once the failure is on the run's record.

        `on_first_token` says that the provider has cached the prompt. It may never be called.
        """
        try:
            rewards = await self._recall_or_ask(match, shown, on_first_token)
        except LavError as error:
            self.failures[match.id] = error
            self._run.emit(events.VerdictFailed(match.id, error.failure))
            return None
        self._run.emit(events.VerdictScored(match.id, rewards))
        return rewards

    async def _recall_or_ask(
        self, match: Match, shown: Sequence[Reply], on_first_token: Signal | None
    ) -> Rewards:
        if self._cache is None:
            return (await self._ask(match, shown, on_first_token)).rewards
        key = self._cache_key(self._drafter.whole(match, shown))
        if verdict := await self._cache.get(match.id, key):
            self._run.emit(events.VerdictRecalled(match.id, verdict.reply))
        else:
            verdict = await self._ask(match, shown, on_first_token)
            await self._cache.put(match.id, key, verdict)
        return verdict.rewards

    async def _ask(
        self, match: Match, shown: Sequence[Reply], on_first_token: Signal | None
    ) -> CachedVerdict:
        async def draft() -> tuple[QuestionWriter, Question]:
            return self._drafter.fitting(match, shown)

        def read(reply: Reply) -> CachedVerdict:
            rewards = read_verdict(reply, self.scoring, len(shown))
            return CachedVerdict(rewards, replace(reply, tokens=()))

        asked = self._llm, self._target, self._run, self._window
        return await ask_until_read(
            *asked, draft, read, verdict=match.id, on_first_token=on_first_token
        )

    def _cache_key(self, question: Question) -> str:
        verifier = (self._llm.model_identity(self._target), self._target.route.extra_body)
        prompt = hashlib.sha256(encode([verifier, question])).digest()
        self._asked[prompt] += 1
        return f"{prompt.hex()[:48]}-{self._asked[prompt]}"
