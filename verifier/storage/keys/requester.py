"""Who made the request that the current task serves, and which sessions are theirs."""

from contextvars import ContextVar
from dataclasses import dataclass

from verifier.core.errors import LavError

_SESSIONS_OF_KEYS = "key:"
LONGEST_SESSION = 200


class Forbidden(LavError):
    status = 403
    code = "forbidden"


@dataclass(frozen=True)
class Requester:
    key: str = ""  # the name of a client key; blank for an administrator
    traceparent: str = ""
    tracestate: str = ""


#: The access guard sets it for each request. Commands run as the administrator.
requester = ContextVar("requester", default=Requester())  # noqa: B039 (it is frozen)


def current_key() -> str:
    return requester.get().key


def session_prefix(key: str) -> str:
    """How the stored ids of a key's sessions begin."""
    return f"{_SESSIONS_OF_KEYS}{key}/"


def given_session(session: str) -> str:
    """The id that the requester knows a stored session by."""
    return session.removeprefix(session_prefix(current_key())) if current_key() else session


def own_session(session: str) -> str:
    """The stored id for one that the requester gave. Two keys never share a session."""
    key = current_key()
    # What is not text is left for `check_session_id` to refuse.
    if not (key and session and isinstance(session, str)):
        return session
    if session.startswith(session_prefix(key)):
        return session
    if session.startswith(_SESSIONS_OF_KEYS) and "/" in session:
        raise Forbidden("This session belongs to another client key.")
    return (session_prefix(key) + session)[:LONGEST_SESSION]
