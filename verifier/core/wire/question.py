"""A call that LAV makes for itself. It inherits nothing from the client's request."""

from collections.abc import Set
from enum import StrEnum
from typing import Any

from msgspec import Struct

IMAGE_LEFT_OUT = "[An image that cannot be shown here.]"
TOP_LOGPROBS = 20  # the most that any provider gives
FEW_LOGPROBS = 5  # the most that some of OpenAI's and Azure's models give


class Feature(StrEnum):
    """A part of a request that some providers refuse, and that LAV can do without."""

    LOGPROBS = "logprobs"
    MANY_LOGPROBS = "many_logprobs"
    EFFORT = "effort"
    MAX_TOKENS = "max_tokens"  # the name; without it the cap goes as max_completion_tokens
    TEMPERATURE = "temperature"
    IMAGES = "images"
    SCHEMA = "schema"
    PREFILL = "prefill"
    CACHE_MARKS = "cache_marks"
    STREAM = "stream"
    STREAMED_LOGPROBS = "streamed_logprobs"
    STREAM_USAGE = "stream_usage"  # stream_options on a candidate's request
    # Those of a translated request.
    LATE_SYSTEM = "late_system"  # a system turn in mid-conversation
    PARALLEL_CALLS = "parallel_calls"
    STRICT = "strict"
    REASONING_SUMMARY = "reasoning_summary"
    REPLAYED_REASONING = "replayed_reasoning"
    CALLS_WITHOUT_REASONING = "calls_without_reasoning"


def top_logprobs(uses: Set[Feature]) -> int:
    return TOP_LOGPROBS if Feature.MANY_LOGPROBS in uses else FEW_LOGPROBS


class Part(Struct, frozen=True):
    """A piece of the user message: text, or an image's URL."""

    text: str = ""
    image: str = ""
    cache: bool = False  # other calls share everything up to and including this part


class Question(Struct, frozen=True, kw_only=True):
    system: str = ""
    parts: tuple[Part, ...]
    max_tokens: int
    effort: str = ""  # none, low, medium or high; blank leaves it to the provider
    temperature: float | None = None
    logprobs: bool = False
    prefill: str = ""  # the start of the answer; a reply's text leaves it out
    schema: dict[str, Any] | None = None  # a JSON schema for structured output

    @property
    def features(self) -> frozenset[Feature]:
        """Those that a request for this question uses, where its protocol has them."""
        uses = {
            Feature.MAX_TOKENS: True,
            Feature.LOGPROBS: self.logprobs,
            Feature.MANY_LOGPROBS: self.logprobs,
            Feature.EFFORT: bool(self.effort),
            Feature.TEMPERATURE: self.temperature is not None,
            Feature.IMAGES: any(part.image for part in self.parts),
            Feature.SCHEMA: self.schema is not None,
            Feature.PREFILL: bool(self.prefill),
            Feature.CACHE_MARKS: any(part.cache for part in self.parts),
        }
        return frozenset(feature for feature, used in uses.items() if used)

    def parts_without(self, refused: Set[Feature]) -> list[Part]:
        """The parts that hold something, with a note in place of each refused image."""
        return [
            Part(IMAGE_LEFT_OUT, cache=part.cache)
            if part.image and Feature.IMAGES in refused
            else part
            for part in self.parts
            if part.text or part.image
        ]
