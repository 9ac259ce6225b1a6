"""A request's body in parts, so that calls which are open at once share its large ones."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from verifier.core.wire.codec import encode

PIECE_SIZE = 2**18


@dataclass(frozen=True)
class LongText:
    """A JSON string's text from `start` on. It is encoded piece by piece as it is sent."""

    text: str
    start: int = 0

    def __len__(self) -> int:
        return self._size

    @cached_property
    def _size(self) -> int:
        return sum(map(len, pieces(self)))


BodyPart = bytes | memoryview | LongText


def pieces(part: BodyPart) -> Iterator[bytes]:
    if isinstance(part, LongText):
        starts = range(part.start, len(part.text), PIECE_SIZE)
        return (encode(part.text[at : at + PIECE_SIZE])[1:-1] for at in starts)
    return (bytes(part[at : at + PIECE_SIZE]) for at in range(0, len(part), PIECE_SIZE))


def joined_parts(parts: Sequence[BodyPart]) -> bytes:
    return b"".join(b"".join(pieces(p)) if isinstance(p, LongText) else p for p in parts)


def tail(text: str, start: int) -> str | LongText:
    """`text[start:]` for `encode_in_parts`, without a copy of a long text."""
    return LongText(text, start) if len(text) > PIECE_SIZE else text[start:]


def encode_in_parts(value: Any) -> tuple[BodyPart, ...]:
    mark, texts = secrets.token_hex(16), []

    def marked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: marked(entry) for key, entry in value.items()}
        if isinstance(value, list):
            return list(map(marked, value))
        if isinstance(long := tail(value, 0) if isinstance(value, str) else value, LongText):
            texts.append(long)
            return mark
        return value

    first, *rest = encode(marked(value)).split(mark.encode())
    pairs: Iterator[tuple[BodyPart, ...]] = zip(texts, rest, strict=True)
    return first, *chain.from_iterable(pairs)
