"""LAV as a library: ranks answers with a verifier model. See docs/library.md."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Best",
    "Comparison",
    "InvalidRequest",
    "LavError",
    "NoVerdict",
    "Progress",
    "Selection",
    "UpstreamError",
    "Usage",
    "abest_of",
    "acompare",
    "aselect",
    "atrack",
    "best_of",
    "compare",
    "select",
    "track",
]

if TYPE_CHECKING:
    from verifier.core.errors import InvalidRequest, LavError, NoVerdict, UpstreamError
    from verifier.core.library.calls import (
        abest_of,
        acompare,
        aselect,
        atrack,
        best_of,
        compare,
        select,
        track,
    )
    from verifier.core.library.results import Best, Comparison, Progress, Selection
    from verifier.core.wire.reply import Usage
else:
    _MODULES = ("errors", "wire.reply", "library.results", "library.calls")

    def __getattr__(name: str) -> object:
        # Loaded on first use: the HTTP stack is slow to import, and Django imports this file too.
        for module in _MODULES if name in __all__ else ():
            if value := getattr(import_module(f"verifier.core.{module}"), name, None):
                return value
        raise AttributeError(f"module 'verifier' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
