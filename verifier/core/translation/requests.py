"""Translates a client's request, once for all the candidates that answer it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec import Raw

from verifier.core.errors import InvalidRequest
from verifier.core.translation.adapters import ADAPTERS
from verifier.core.translation.form import Reasoning, Request, ToolUse
from verifier.core.translation.seals import turns_without_seals
from verifier.core.translation.writing import Draft
from verifier.core.wire.bodies import BodyPart, encode_in_parts, joined_parts
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.protocol import Json, Protocol
from verifier.core.wire.question import Feature

# A field's name is the client's text, and is kept with the run.
MOST_DROPPED = 40
LONGEST_FIELD_NAME = 80


@dataclass(frozen=True)
class Written:
    """A request for a provider, but for its model and whether it streams."""

    parts: tuple[BodyPart, ...]
    used: frozenset[Feature]
    dropped: tuple[str, ...]

    def with_fields(self, fields: Json) -> tuple[BodyPart, ...]:
        first, *rest = self.parts
        assert isinstance(first, bytes)
        return encode(fields)[:-1], b",", memoryview(first)[1:], *rest


class Translations:
    """Shared by calls whose bodies differ only in their model, seed and streaming."""

    def __init__(self) -> None:
        self._request: Request | None = None
        self._written: dict[bytes, Written] = {}
        self._searched = False
        self._unsealed: tuple[str, bytes] | None = None

    def without_seals(self, parts: tuple[BodyPart, ...]) -> tuple[BodyPart, ...]:
        """The body for a provider of the client's own protocol: the same, if it has no seals."""
        if not self._searched:
            self._searched, self._unsealed = True, turns_without_seals(parts)
        if self._unsealed is None:
            return parts
        field, turns = self._unsealed
        others = decode(joined_parts(parts), dict[str, Raw])
        del others[field]
        return encode(others | {field: None}).removesuffix(b"null}"), turns, b"}"

    def read(self, client: Protocol, parts: Sequence[BodyPart]) -> Request:
        if self._request is None:
            body = decode(joined_parts(parts))
            request = Request(demands=client.requirements(body))
            with _blaming_the_request(lambda: client.conversation(body)):
                ADAPTERS[client.name].read_request(body, request)
            self._request = request
        return self._request

    def write(self, provider: Protocol, draft: Draft) -> Written:
        key = encode([draft.origin, sorted(draft.refused), draft.max_tokens, list(draft.optional)])
        if key not in self._written:
            with _blaming_the_request(lambda: None):
                body = ADAPTERS[provider.name].write_request(draft)
            request = draft.request
            dropped = request.dropped | draft.dropped | (request.optional.keys() - body.keys())
            names = sorted(name[:LONGEST_FIELD_NAME] for name in dropped)[:MOST_DROPPED]
            self._written[key] = Written(encode_in_parts(body), frozenset(draft.used), tuple(names))
        return self._written[key]


def restore_seals(request: Request, recall: Callable[[str], list[str]]) -> None:
    """Gives a turn the seals that its client did not replay, by the id of its first call."""
    for message in request.messages:
        call = next((part for part in message.parts if isinstance(part, ToolUse)), None)
        held = {part.seal for part in message.parts if isinstance(part, Reasoning)}
        if call:
            message.parts[:0] = [Reasoning("", s) for s in recall(call.id) if s not in held]


@contextmanager
def _blaming_the_request(name_the_field: Callable[[], object]) -> Iterator[None]:
    """Lets an adapter assume the documented shape: any other is the client's mistake."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        name_the_field()
        raise InvalidRequest({"body": "Does not follow its protocol."}) from None
