"""Reading what providers send, which is not always what their protocol promises."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from verifier.core.errors import BrokenStream, UpstreamError
from verifier.core.i18n import gettext_noop
from verifier.core.wire.codec import decode
from verifier.core.wire.protocol import Assembler, Delta, Frame, Json
from verifier.core.wire.refusals import raise_for_error, refusal
from verifier.core.wire.reply import Token

P = ParamSpec("P")
T = TypeVar("T")

DONE = "[DONE]"
MOST_TOKENS = 10**9


def expects_shape(read: Callable[P, T]) -> Callable[P, T]:
    """Lets `read` assume the documented shape: any other is the provider's failure."""

    @wraps(read)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return read(*args, **kwargs)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise UpstreamError(
                gettext_noop("The provider's answer does not follow its protocol.")
            ) from error

    return guarded


def unfinished(reason: str | None = None) -> UpstreamError:
    message = gettext_noop("The provider broke off before the answer was complete.")
    return BrokenStream(message, detail=str(reason or ""))


def count(usage: Any, *path: str) -> int:
    """A token count. Usage is only reported, so an odd one never fails an answer."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if type(usage) is int and 0 < usage < MOST_TOKENS else 0


def read_tokens(entries: Iterable[Json] | None) -> tuple[Token, ...]:
    return tuple(
        Token(
            entry.get("token") or "",
            tuple(
                (other["token"], float(other["logprob"]))
                for other in entry.get("top_logprobs") or ()
                if other.get("logprob") is not None
            ),
        )
        for entry in entries or ()
    )


def without_prefill(text: str, prefill: str) -> str:
    return text.removeprefix(prefill if text.startswith(prefill) else prefill.rstrip())


class JsonAssembler(Assembler):
    """An assembler for frames that each hold one JSON object."""

    @expects_shape
    def feed(self, frame: Frame) -> Delta | None:
        data = frame.data.strip()
        if data == DONE:
            self.ended = True
        if self.ended or not data:
            return None
        if frame.event == "error" and not data.startswith(("{", "[")):
            raise refusal({"message": data})
        payload = decode(data)
        raise_for_error(payload)
        if frame.event == "error":
            raise refusal(payload)
        return self._add(payload)

    @abstractmethod
    def _add(self, payload: Json) -> Delta | None: ...
