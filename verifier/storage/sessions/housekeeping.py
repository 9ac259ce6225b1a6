"""Calls that a client makes for itself, such as titles and summaries."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from verifier.core.wire.codec import decode
from verifier.core.wire.protocol import Json
from verifier.core.wire.requests import objects

# How the unmarked calls of DeepSeek Harness, opencode, Claude Code and Open WebUI begin.
_SYSTEM_OPENINGS = (
    "Create a concise title",
    "You are a title generator",
    "You are a helpful AI assistant tasked with summarizing conversations",
    "You are a context summarization agent",
    "Generate a concise, sentence-case title",
)
_USER_OPENINGS = tuple(
    f"### Task:\n{task}"
    for task in (
        "Generate a concise",
        "Generate 1-3 broad tags",
        "Generate a detailed prompt for",
        "Suggest 3-5 relevant follow-up",
        "Predict 3-5 useful messages",
        "Analyze the chat history to determine the necessity",
        "Summarize the conversation history",
        "You are an autocompletion system",
    )
)
_CODEX_CHORES = ("compaction", "memory", "prewarm", "title")


def is_housekeeping(headers: Mapping[str, str], body: Json) -> bool:
    """Header names are in lower case."""
    task = headers.get("x-openwebui-task", "")
    return (
        headers.get("x-deepseek-harness-compact") == "1"
        or headers.get("x-claude-code-request-class") in ("compaction", "auxiliary")
        or (bool(task) and not task.startswith("{{"))
        or _is_codex_chore(headers)
        or _is_probe(body)
        or (not body.get("tools") and _has_known_opening(body))
    )


def _is_codex_chore(headers: Mapping[str, str]) -> bool:
    if headers.get("x-openai-subagent") in ("compact", "memory_consolidation"):
        return True
    if "x-codex-turn-metadata" not in headers:
        return False
    try:
        metadata = decode(headers["x-codex-turn-metadata"])
    except ValueError:
        return False
    return isinstance(metadata, dict) and metadata.get("request_kind") in _CODEX_CHORES


def _is_probe(body: Json) -> bool:
    """Claude Code checks its key and counts tokens with one-token calls."""
    return body.get("max_tokens") == 1 and "metadata" in body


def _has_known_opening(body: Json) -> bool:
    system = [body.get("system"), body.get("instructions")]
    user: list[Any] = []
    for message in islice(objects(body.get("messages") or body.get("input")), 2):
        (user if message.get("role") == "user" else system).append(message.get("content"))
    return any(text.startswith(_SYSTEM_OPENINGS) for text in _texts(system)) or any(
        text.startswith(_USER_OPENINGS) for text in _texts(user)
    )


def _texts(contents: list[Any]) -> Iterator[str]:
    for content in contents:
        for text in (content, *(part.get("text") for part in objects(content))):
            if isinstance(text, str):
                yield text
