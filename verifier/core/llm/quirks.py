"""What each model turned out not to accept, so that only the first call pays to find out."""

import re
import time
from dataclasses import dataclass, field

from verifier.core.errors import UpstreamError, UpstreamRefusal
from verifier.core.routes.route import Target
from verifier.core.wire.protocols import PROTOCOLS
from verifier.core.wire.question import Feature, Question
from verifier.core.wire.refusals import (
    error_message,
    is_context_overflow,
    is_rate_limit,
    refused_feature,
)

# Providers change, and one odd request must not mark a model for good.
REMEMBER_SECONDS = 3600
SMALLEST_TOKEN_CAP = 2048
_NAMES_A_CAUSE = (400, 403, 404, 413, 422, 500)


@dataclass
class Quirks:
    refused: set[Feature] = field(default_factory=set)
    max_tokens: int | None = None
    unstreamed_runs: int = 0  # in a row, in which it ignored the request to stream


@dataclass
class PromptLimit:
    """How long a model's prompts may be, in estimated tokens."""

    refused: int | None = None  # the shortest prompt that is known not to fit
    aim: int | None = None  # the size to shorten a prompt to
    cut_at: int | None = None  # where the provider cuts a prompt without saying so


class Concessions:
    """The features that one question drops. They are cached only if the retry succeeds."""

    def __init__(self, known: Quirks) -> None:
        self.refused = set(known.refused)
        self.max_tokens = known.max_tokens
        self._known = known
        self._lasting = Quirks()

    def concede(self, error: UpstreamError, question: Question) -> bool:
        """Whether the error names something that the next try can do without."""
        if not isinstance(error, UpstreamRefusal) or error.status not in _NAMES_A_CAUSE:
            return False
        said = error_message(error.body)
        # A crash, a long prompt or a bad image says nothing about the next question.
        lasts = error.status != 500 and not is_context_overflow(said)
        if feature := refused_feature(said, question.features - self.refused):
            self.refused.add(feature)
            if lasts and feature != Feature.IMAGES:
                self._lasting.refused.add(feature)
            return True
        names_cap = re.search(rf"\b{question.max_tokens}\b|max_(completion_|output_)?tokens", said)
        # Groq counts the cap, used or not, against its tokens a minute.
        over_rate = error.status == 413 and is_rate_limit(error)
        if (names_cap or over_rate) and question.max_tokens > SMALLEST_TOKEN_CAP:
            self.max_tokens = question.max_tokens // 2
            if lasts:
                self._lasting.max_tokens = self.max_tokens
            return True
        return False

    def remember(self) -> None:
        self._known.refused |= self._lasting.refused
        self._known.max_tokens = self._lasting.max_tokens or self._known.max_tokens


class ModelQuirks:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._quirks: dict[tuple[str, str, str], Quirks] = {}
        self._unserved: dict[str, set[str]] = {}
        self._prompt_limits: dict[tuple[str, str], PromptLimit] = {}
        self._opened = time.monotonic()

    def of(self, target: Target, protocol: str, effort: str = "") -> Quirks:
        """Each effort has its own: a model may refuse only one, or take logprobs at only one."""
        self._expire()
        place = target.route.base_url(protocol) + protocol
        return self._quirks.setdefault((place, target.model, effort), Quirks())

    def prompt_limit(self, target: Target) -> PromptLimit:
        self._expire()
        return self._prompt_limits.setdefault((target.route.url, target.model), PromptLimit())

    def protocols(self, target: Target) -> list[str]:
        """The protocols for LAV's own calls, the most promising first."""
        route = target.route
        if route.protocol:
            return [route.protocol]
        # Chat Completions is first for its logprobs. On a provider that is known by its Messages
        # API, though, it is a thin layer without prompt caching.
        known_by_messages = target.account.protocol == "messages" and not route.messages_url
        first, unserved = "messages" if known_by_messages else "chat", self.unserved(target)
        return sorted(PROTOCOLS, key=lambda name: (name in unserved, name != first))

    def unserved(self, target: Target) -> set[str]:
        self._expire()
        return self._unserved.setdefault(target.route.url + target.route.messages_url, set())

    def _expire(self) -> None:
        if time.monotonic() - self._opened > REMEMBER_SECONDS:
            self.reset()
