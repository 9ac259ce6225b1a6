"""Tells which session an MCP call comes from, by finding the tool call that the gateway relayed.

Relayed calls are kept in the database, because another worker may get the MCP call. Only a digest
of their arguments is stored.
"""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import msgspec
from channels.db import database_sync_to_async
from django.db import Error, transaction
from django.db.models import Q
from django.utils import timezone

from verifier.core.wire.codec import decode
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.protocol import Protocol
from verifier.core.wire.tool_call_scanner import BodySpotter, StreamSpotter, name_pattern
from verifier.storage.keys.requester import current_key, session_prefix
from verifier.storage.sessions.models import RelayedToolCall

log = logging.getLogger(__name__)

TOOLS = ("lav_status", "lav_session", "lav_select")
#: An argument that makes a repeated call unlike any other session's.
TICKET = "ticket"
# An older call may have been declined, so it identifies nobody. It may also still await approval,
# so it keeps an equal call from being taken for another session's.
IDENTIFIES_FOR = timedelta(seconds=60)
RIVALS_FOR = timedelta(days=1)
# A slow database holds an answer, or an MCP call, no longer than this.
NOTE_SECONDS = 0.5
CLAIM_SECONDS = 3

_WANTED = name_pattern(TOOLS)


class RelayedToolCalls:
    """Await what `note` or a watcher returns, if anything, before the bytes go to the client."""

    def __init__(self) -> None:
        # One dedicated thread: a lookup runs after the write that it needs, and a locked
        # database blocks no other query.
        self._thread = ThreadPoolExecutor(1, "tool calls")
        self._queued: set[asyncio.Task[str | None]] = set()

    def note(self, session: str, calls: Sequence[ToolCall]) -> Awaitable[object] | None:
        """A blank session counts too: its calls must not be taken for another's."""
        rows = [row for call in calls if (row := _row(session, call))]
        return self._briefly(partial(_store, rows), NOTE_SECONDS) if rows else None

    def watch(
        self, session: str, protocol: Protocol, streamed: bool
    ) -> Callable[[bytes], Awaitable[object] | None]:
        spotter = (StreamSpotter if streamed else BodySpotter)(protocol, _WANTED)

        def see(chunk: bytes) -> Awaitable[object] | None:
            calls = spotter.feed(chunk)
            return self.note(session, calls) if calls else None

        return see

    async def claim(
        self, tool: str, arguments: Mapping[str, object], *, call_id: str = "", session: str = ""
    ) -> str:
        """The session that was given this very call; blank unless there is exactly one.

        `call_id` and `session` are what the client said, if anything.
        """
        claim = partial(_claim, tool, arguments, call_id, session, current_key())
        return await self._briefly(claim, CLAIM_SECONDS) or ""

    async def _briefly(self, work: Callable[[], str | None], seconds: float) -> str | None:
        """None if the database fails, or takes longer. The work then goes on unwatched."""
        in_thread = database_sync_to_async(_attempt, thread_sensitive=False, executor=self._thread)
        task = asyncio.create_task(in_thread(work))
        self._queued.add(task)
        task.add_done_callback(self._queued.discard)
        await asyncio.wait([task], timeout=seconds)
        return task.result() if task.done() else None


def _attempt(work: Callable[[], str | None]) -> str | None:
    try:
        with transaction.atomic():
            return work()
    except Error:
        log.exception("Could not note or find a tool call")
        return None


def _row(session: str, call: ToolCall) -> RelayedToolCall | None:
    tool = next((name for name in TOOLS if call.name.endswith(name)), None)
    if tool is None:
        return None
    try:
        digest = _digest(decode(call.arguments.strip() or "{}"))
    except ValueError:
        return None
    return RelayedToolCall(
        session=session, call_id=call.id, name=tool, arguments=digest, created=timezone.now()
    )


def _digest(arguments: object) -> str:
    # JavaScript clients pass a model's 5.0 on as 5.
    if isinstance(arguments, dict):
        arguments = {
            key: int(value) if isinstance(value, float) and value.is_integer() else value
            for key, value in arguments.items()
        }
    return hashlib.sha256(msgspec.json.encode(arguments, order="sorted")).hexdigest()


def _store(rows: list[RelayedToolCall]) -> None:
    RelayedToolCall.objects.filter(created__lt=timezone.now() - RIVALS_FOR).delete()
    RelayedToolCall.objects.bulk_create(rows)


def _claim(tool: str, arguments: Mapping[str, object], call_id: str, session: str, key: str) -> str:
    now = timezone.now()
    calls = RelayedToolCall.objects.filter(name=tool, created__gte=now - RIVALS_FOR)
    if key:  # a call without a session may be this key's too
        calls = calls.filter(Q(session__startswith=session_prefix(key)) | Q(session=""))
    equal = calls.filter(arguments=_digest(dict(arguments)))
    if call_id:
        equal = equal.filter(call_id=call_id)
    if session:
        equal = equal.filter(session=session)
    rows = list(equal.select_for_update().order_by("created"))
    if len({row.session for row in rows}) != 1:
        return ""
    newest = rows[-1]
    if not (call_id or arguments.get(TICKET)) and newest.created < now - IDENTIFIES_FOR:
        return ""
    newest.delete()
    if arguments.get(TICKET):  # the session's first try is settled too
        first_try = _digest({key: arguments[key] for key in arguments if key != TICKET})
        if leftover := calls.filter(session=newest.session, arguments=first_try).first():
            leftover.delete()
    return str(newest.session)
