"""What an MCP tool is given, and what it gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext

from verifier.core.errors import InvalidRequest
from verifier.core.wire.protocol import Json
from verifier.services.runtime import Runtime
from verifier.storage.keys.requester import own_session
from verifier.storage.sessions.attribution import TICKET
from verifier.storage.sessions.identify import identify

SESSION_ARGUMENTS: Json = {
    "session": {"type": "string", "description": "Leave this out to mean your own session."},
    TICKET: {"type": "string", "description": "Only when an error from this tool gave you one."},
}


@dataclass(frozen=True)
class Call:
    runtime: Runtime
    tool: str
    arguments: Json
    context: ServerRequestContext[Any]

    @property
    def own_arguments(self) -> Json:
        return {k: value for k, value in self.arguments.items() if k not in SESSION_ARGUMENTS}

    @property
    def named_session(self) -> str:
        session = self.arguments.get("session")
        if not isinstance(session, str | None):
            raise InvalidRequest({"session": "Must be text."})
        return own_session((session or "").strip())

    async def calling_session(self) -> str:
        """Blank where that is not certain. Ask once: the relayed call is used up."""
        meta: Json = dict(self.context.meta or {})
        call_id = meta.get("claudecode/toolUseId") or meta.get("callId") or ""
        header = self.context.request.headers.get("x-lav-session") if self.context.request else ""
        said = {"x-lav-session": header or "", "thread-id": str(meta.get("threadId") or "")}
        stated = identify(said, {}).session
        # Precedence: a matching call id, then the session that the client named, then a relayed
        # call with equal arguments.
        relayed = await self.runtime.tool_calls.claim(
            self.tool, self.arguments, call_id=str(call_id), session="" if call_id else stated
        )
        return relayed or stated


@dataclass(frozen=True)
class Result:
    data: Json
    text: str = ""  # for the model to read, where that beats the JSON


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    run: Callable[[Call], Awaitable[Result]]
    #: A function, because apps declare their settings as they load.
    properties: Callable[[], Json]
    required: tuple[str, ...] = ()
    read_only: bool = False
    for_keys: bool = False  # a client key may call it, and not only an administrator

    def describe(self) -> types.Tool:
        schema: Json = {"type": "object", "properties": self.properties()}
        if self.required:
            schema["required"] = list(self.required)
        return types.Tool(
            name=self.name,
            description=self.description,
            input_schema=schema,
            annotations=types.ToolAnnotations(
                read_only_hint=self.read_only, destructive_hint=False, open_world_hint=False
            ),
        )
