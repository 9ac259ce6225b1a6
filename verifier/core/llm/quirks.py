"""What each model turned out not to accept, so that only the first call pays to find out."""

import re
import time
from collections.abc import Iterable, Set
from dataclasses import dataclass, field

from verifier.core.errors import UpstreamError, UpstreamRefusal
from verifier.core.routes.route import Target
from verifier.core.wire.protocol import Json
from verifier.core.wire.protocols import PROTOCOLS
from verifier.core.wire.question import Feature
from verifier.core.wire.refusals import (
    error_message,
    is_context_overflow,
    is_rate_limit,
    refused_feature,
    unknown_field,
)

# Providers change, and one odd request must not mark a model for good.
REMEMBER_SECONDS = 3600
SMALLEST_TOKEN_CAP = 2048
_BAD_REPLAY = re.compile(r"thinking.? block|Expected .thinking|not be (verified|decrypted)")
_NAMES_A_CAUSE = (400, 403, 404, 413, 422, 500)


@dataclass
class Quirks:
    refused: set[Feature] = field(default_factory=set)
    max_tokens: int | None = None
    unknown_fields: set[str] = field(default_factory=set)
    writes_cache: bool = False  # it bills for that, so it is worth saying what to write
    unstreamed_runs: int = 0  # in a row, in which it ignored the request to stream


@dataclass
class PromptLimit:
    """How long a model's prompts may be, in estimated tokens."""

    refused: int | None = None  # the shortest prompt that is known not to fit
    aim: int | None = None  # the size to shorten a prompt to
    cut_at: int | None = None  # where the provider cuts a prompt without saying so


class Concessions:
    """The features that one call drops. They are cached only if the retry succeeds."""

    def __init__(self, known: Quirks) -> None:
        self.refused = set(known.refused)
        self._max_tokens = known.max_tokens
        self._unknown_fields = set(known.unknown_fields)
        self._known = known
        self._lasting = Quirks()

    def capped(self, max_tokens: int) -> int:
        return min(max_tokens, self._max_tokens or max_tokens)

    def known_fields(self, fields: Json) -> Json:
        return {name: value for name, value in fields.items() if name not in self._unknown_fields}

    def concede(
        self, error: UpstreamError, used: Set[Feature], max_tokens: int, optional: Iterable[str]
    ) -> bool:
        """Whether the error names something that the next try can do without.

        `optional` are fields that the call may leave out if the provider does not know them.
        """
        if not isinstance(error, UpstreamRefusal) or error.status not in _NAMES_A_CAUSE:
            return False
        said = error_message(error.body)
        # A crash, a long prompt, a bad image, schema or history says nothing about the next call.
        lasts = not (error.status == 500 or is_context_overflow(said) or _BAD_REPLAY.search(said))
        if name := unknown_field(said, optional):
            self._unknown_fields.add(name)
            self._lasting.unknown_fields.add(name)
            return True
        if feature := refused_feature(said, used - self.refused):
            self.refused.add(feature)
            if lasts and feature not in (Feature.IMAGES, Feature.STRICT):
                self._lasting.refused.add(feature)
            return True
        names_cap = re.search(rf"\b{max_tokens}\b|max_(completion_|output_)?tokens", said)
        # Groq counts the cap, used or not, against its tokens a minute.
        over_rate = error.status == 413 and is_rate_limit(error)
        if (names_cap or over_rate) and max_tokens > SMALLEST_TOKEN_CAP:
            self._max_tokens = max_tokens // 2
            if lasts or over_rate:
                self._lasting.max_tokens = self._max_tokens
            return True
        return False

    def remember(self) -> None:
        self._known.refused |= self._lasting.refused
        self._known.unknown_fields |= self._lasting.unknown_fields
        self._known.max_tokens = self._lasting.max_tokens or self._known.max_tokens


class ModelQuirks:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._quirks: dict[tuple[str, str, str], Quirks] = {}
        self._unserved: dict[tuple[str, str], set[str]] = {}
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
        first = "messages" if known_by_messages else "chat"
        return self.served(target, first)

    def served(self, target: Target, first: str) -> list[str]:
        """The protocols in which the model may answer, the most promising first."""
        self._expire()
        route = target.route
        unserved = self._unserved.get((route.url + route.messages_url, target.model), ())
        return sorted(
            (name for name in PROTOCOLS if name in route.serves or not route.serves),
            key=lambda name: (name in unserved, name != first, name != route.protocol),
        )

    def note_unserved(self, target: Target, protocols: Set[str]) -> None:
        """Call once another protocol has answered: a wrong model name gets a 404 in each.

        It holds for the one model, since OpenAI serves some only through Responses.
        """
        if protocols:
            key = (target.route.url + target.route.messages_url, target.model)
            self._unserved.setdefault(key, set()).update(protocols)

    def _expire(self) -> None:
        if time.monotonic() - self._opened > REMEMBER_SECONDS:
            self.reset()
