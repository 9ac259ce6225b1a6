"""Hashes and stores turns, images and the like, without copying a large one whole."""

import hashlib
from collections.abc import Iterator, Mapping

import msgspec
from django.db import connection
from msgspec.structs import replace

from verifier.core.wire.conversation import Turn
from verifier.storage.history.models import Content
from verifier.storage.history.writing import insert

PIECE_CHARACTERS = 2**18


def digest_of(value: object) -> str:
    digest = hashlib.sha256()
    for piece in _json_pieces(value):
        digest.update(piece)
    return digest.hexdigest()[:32]


def store_contents(values: Mapping[str, object]) -> None:
    """Takes values by their digests."""
    rows, size = [], 0
    for digest, value in values.items():
        length = len(_text_of(value))
        if length > PIECE_CHARACTERS and connection.vendor == "sqlite":
            _write_in_place(digest, value)
            continue
        rows.append({"digest": digest, "value": value})
        size += length
        if size > PIECE_CHARACTERS:
            insert(Content, rows)
            rows, size = [], 0
    insert(Content, rows)


def _write_in_place(digest: str, value: object) -> None:
    """As a parameter, the value would be copied four times on its way into SQLite."""
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO verifier_content (digest, value) VALUES (%s, zeroblob(%s))",
            [digest, sum(map(len, _json_pieces(value)))],
        )
        row = cursor.lastrowid
    with (
        connection.wrap_database_errors,
        connection.connection.blobopen("verifier_content", "value", row) as blob,
    ):
        for piece in _json_pieces(value):
            blob.write(piece)


def _text_of(value: object) -> str:
    return value if isinstance(value, str) else value.text if isinstance(value, Turn) else ""


def _json_pieces(value: object) -> Iterator[bytes]:
    """Joined, they are the value's JSON."""
    text = _text_of(value)
    if len(text) <= PIECE_CHARACTERS:
        yield msgspec.json.encode(value)
        return
    # Only a turn's role comes before its text, so the first mark is this one.
    outline = replace(value, text="*") if isinstance(value, Turn) else "*"
    before, _, after = msgspec.json.encode(outline).partition(b"*")
    yield before
    for start in range(0, len(text), PIECE_CHARACTERS):
        yield msgspec.json.encode(text[start : start + PIECE_CHARACTERS])[1:-1]
    yield after
