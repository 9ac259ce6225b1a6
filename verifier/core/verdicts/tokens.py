"""Token counts without a tokenizer: close enough to budget a prompt for any model."""

import re

IMAGE_TOKENS = 1000
_GAP = "\n[… {} characters left out …]\n"
_GAP_TOKENS = 12
_RUN = re.compile(r"([\W_])\1+")
_NOT_IDEOGRAPHS = re.compile(r"[^\u3040-\u30ff\u4e00-\u9fff]+")


def estimate_tokens(text: str) -> int:
    """A token for four ASCII characters, or for one Chinese character."""
    extra_bytes = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8


def fewest_tokens(text: str) -> int:
    """What a thrifty tokenizer needs, which has one token for a run of spaces or dashes.

    `estimate_tokens` can be twice too high, as for Russian, so it cannot prove that text was lost.
    """
    ideographs = 0 if text.isascii() else len(_NOT_IDEOGRAPHS.sub("", text))
    return (2 * len(_RUN.sub(" ", text)) + 3 * ideographs) // 8


def shorten(text: str, tokens: int) -> str:
    """Leaves out the middle of a longer text, since requests and errors sit at either end."""
    if len(text) <= 4 * tokens and estimate_tokens(text) <= tokens:
        return text
    half = max(0, tokens - _GAP_TOKENS) // 2
    head = _start(text, half)
    tail = _start(text[: -4 * half - 1 : -1], half)[::-1]
    return head + _GAP.format(len(text) - len(head) - len(tail)) + tail


def _start(text: str, tokens: int) -> str:
    text = text[: 4 * tokens]
    while (size := estimate_tokens(text)) > tokens:
        text = text[: len(text) * tokens // size]
    return text
