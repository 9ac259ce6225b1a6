"""The models on the hub whose size and memory needs are known."""

from msgspec import Struct


class KnownModel(Struct, frozen=True):
    source: str
    download_bytes: int = 0
    #: What one request may use, prompt and reply together. Each slot holds a cache this long.
    context_tokens: int = 4096
    #: With 8-bit keys a cache takes a quarter less memory. Not every architecture allows it.
    small_cache: bool = False
    #: It was measured to judge better when it sees one answer at a time.
    judges_alone: bool = False


DEFAULT = KnownModel(
    "HuggingFaceTB/SmolLM3-3B", 6_167_000_000, 16_384, small_cache=True, judges_alone=True
)
#: The default of 0.1.0. Whoever has it keeps it until they accept the larger download.
FORMER_DEFAULT = KnownModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", 3_425_000_000)
_GRANITE = KnownModel(
    "ibm-granite/granite-3.3-2b-instruct", 5_071_000_000, 16_384, small_cache=True
)


def look_up(source: str) -> KnownModel:
    """Any other model gets a short context, since its cache may need 0.5 MB for each token."""
    known = (DEFAULT, FORMER_DEFAULT, _GRANITE)
    return next((model for model in known if model.source == source), KnownModel(source))
