"""Splits text into the words that search works with, the same way for runs and for queries.

Every character but a space belongs to some word, so nothing that people type is syntax: a symbol
is a word of its own, and scripts that are written without spaces give each pair of characters.
Quotation marks and a sentence's punctuation around a query's words are not searched for.
"""

import re
import string
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from verifier.core.runs.record import CandidateRecord, RunRecord

LONGEST_WORD = 40
SHORTEST_PREFIX = 3
#: The most characters of distinct words for one run. PostgreSQL's limit is a million bytes.
LONGEST_ENTRY = 200_000
#: How many characters of a run's text are indexed as it is stored, and how many in all.
INDEXED_AT_ONCE = 16_000
INDEXED_IN_ALL = 1_000_000

# Thai and Lao, Myanmar, Khmer, kana, Chinese characters and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff"
)
_WORD = re.compile(rf"[^\W_{_UNSPACED}]{{1,{LONGEST_WORD}}}|[^\s\x00-\x1f\x7f\ud800-\udfff]")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_ACCENT = re.compile("[\u0300-\u036f]")
# In full width, punctuation means nothing to either database's query language.
_WIDENED = {ord(mark): ord(mark) + 0xFEE0 for mark in string.punctuation}
_AROUND_WORDS = "\"'`“”‘’«»「」『』().,;:!?*¿¡…。，、；：！？（）"


class Entry(NamedTuple):
    words: str
    is_partial: bool


class Term(NamedTuple):
    word: str
    is_prefix: bool


def first_entry(record: RunRecord) -> Entry:
    """As much of the whole entry as is quick to make."""
    return _entry(record, INDEXED_AT_ONCE)


def whole_entry(record: RunRecord) -> str:
    """The distinct words of a run's prompt and answers, separated by spaces."""
    return _entry(record, INDEXED_IN_ALL).words


def _entry(record: RunRecord, room: int) -> Entry:
    words: dict[str, None] = {}
    # Shortest first, so that a huge prompt leaves room for the answers.
    for text in sorted(dict.fromkeys(texts_of(record)), key=len):
        if room > 0:
            words.update(dict.fromkeys(_words(text[:room])))
        room -= len(text)
    return Entry(" ".join(words)[:LONGEST_ENTRY], is_partial=room < 0)


def pieces_of(query: str) -> list[str]:
    """What was typed between spaces. Punctuation on its own is meant."""
    return [piece.strip(_AROUND_WORDS) or piece for piece in query.split()]


def terms_of(query: str) -> list[Term]:
    """What a run must all hold to match."""
    return [Term(word, len(word) >= SHORTEST_PREFIX) for word in _words(" ".join(pieces_of(query)))]


def _words(text: str) -> list[str]:
    pairs = []
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        text = text.replace("’", "'")  # phones type the curly one
        pairs = _PAIR.findall(text)
    # Most of a text is repeats and plain words, and those are much cheaper without the pattern.
    words: dict[str, None] = {}
    for piece in dict.fromkeys(text.casefold().split()):
        if piece.isascii() and piece.isalnum() and len(piece) <= LONGEST_WORD:
            words[piece] = None
        else:
            words.update(dict.fromkeys(_WORD.findall(piece)))
    return [*(w if len(w) > 1 else w.translate(_WIDENED) for w in words), *dict.fromkeys(pairs)]


def answer_text(candidate: CandidateRecord) -> str:
    calls = (f"{call.name} {call.readable_arguments}" for call in candidate.tool_calls)
    return "\n".join(filter(None, [candidate.text, *calls]))


def texts_of(record: RunRecord) -> Iterator[str]:
    """What search looks in. Earlier turns are left to earlier runs, to keep the index linear."""
    yield record.title
    yield record.conversation.task
    yield from map(answer_text, record.candidates)
    for call in (call for candidate in record.candidates for call in candidate.tool_calls):
        with suppress(msgspec.DecodeError, RecursionError):  # escapes hide words
            yield "\n".join(_texts_in(msgspec.json.decode(call.arguments)))
    yield from _texts_in(msgspec.to_builtins(record.detail))
    for turn in reversed(record.conversation.turns):
        if turn.role == "assistant":
            break
        yield turn.text


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
