"""Who sent a request: the client, its session, and the session that started that one."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from verifier.core.wire.codec import decode
from verifier.core.wire.protocol import Json
from verifier.storage.keys.requester import LONGEST_SESSION, own_session

# By a header that only this client sends, or by a word in its User-Agent.
_CLIENTS = (
    ("dsh", "x-deepseek-harness-user-id", "deepseek-harness"),
    ("dsh", "x-deepseek-harness-session-id", "deepseek-harness"),
    ("claude-code", "x-claude-code-session-id", "claude-cli"),
    ("codex", "x-codex-turn-metadata", "codex"),
    ("opencode", "x-opencode-session-id", "opencode"),
    ("open-webui", "x-openwebui-chat-id", "open-webui"),
)
_LIBRARIES = (("openai-sdk", "openai/"), ("anthropic-sdk", "anthropic/"), ("curl", "curl/"))
_SESSION_HEADERS = (
    "x-deepseek-harness-session-id",
    "x-claude-code-session-id",
    "thread-id",
    "x-opencode-session-id",
    "x-openwebui-chat-id",
    "session-id",
    "session_id",
    "x-session-id",
    "x-session-affinity",
)


class Caller(Struct, frozen=True):
    """Each field is blank where the request does not say."""

    session: str = ""
    parent: str = ""
    client: str = ""


def identify(headers: Mapping[str, str], body: Json) -> Caller:
    """Header names are in lower case."""
    client = _client(headers)
    if chosen := _first_id(headers.get("x-lav-session")):
        return Caller(chosen, client=client)
    session = _first_id(*map(headers.get, _SESSION_HEADERS)) or _session_in_metadata(body)
    if not session:
        return Caller(client=client)
    # Claude Code's subagents keep the session's id. Codex's share `session-id` with their root.
    parent = _first_id(
        headers.get("x-parent-session-id"),
        headers.get("x-codex-parent-thread-id"),
        headers.get("session-id") if "thread-id" in headers else None,
        _at(body, "dsh_session_log", "session", "parentSession"),
    )
    return Caller(session, "" if parent == session else parent, client)


def _client(headers: Mapping[str, str]) -> str:
    agent = headers.get("user-agent", "").lower()
    for name, header, word in _CLIENTS:
        if header in headers or word in agent:
            return name
    return next((name for name, word in _LIBRARIES if word in agent), "")


def _session_in_metadata(body: Json) -> str:
    user = _at(body, "metadata", "user_id")
    if not isinstance(user, str) or "session_id" not in user:
        return ""
    try:
        return _first_id(_at(decode(user), "session_id"))
    except ValueError:
        return ""


def _first_id(*values: Any) -> str:
    for value in values:
        # Open WebUI leaves a placeholder that it cannot fill as it is.
        session = value.strip()[:LONGEST_SESSION] if isinstance(value, str) else ""
        if session and session.isprintable() and not session.startswith("{{"):
            return own_session(session)
    return ""


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
