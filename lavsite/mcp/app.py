"""The MCP server at /mcp. It keeps no state, so any worker can answer any request."""

import json
from importlib.metadata import version
from typing import Any

import mcp_types as types
from django.conf import settings as django_settings
from django.db import InterfaceError, OperationalError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from lavsite.mcp import echo, selection, settings
from lavsite.mcp.tool import Call, Tool
from verifier.core.errors import LavError, NotFound, StorageUnavailable
from verifier.services.runtime import get_runtime
from verifier.storage.keys.requester import Forbidden, current_key

INSTRUCTIONS = (
    "LAV is the gateway between you and your model. For each request it samples several answers "
    "and a verifier picks the best, which costs more tokens and time. When the user asks to turn "
    "the verifier or best-of-N on or off, use lav_session; use lav_set only if they mean every "
    "session."
)
TOOLS: dict[str, Tool] = {tool.name: tool for tool in (*settings.TOOLS, selection.TOOL, echo.TOOL)}


async def _list_tools(
    context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    offered = (tool for tool in TOOLS.values() if tool.for_keys or not current_key())
    return types.ListToolsResult(tools=[tool.describe() for tool in offered])


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    try:
        if params.name not in TOOLS:
            raise NotFound(f"No such tool. LAV has: {', '.join(TOOLS)}.")
        tool = TOOLS[params.name]
        if current_key() and not tool.for_keys:
            raise Forbidden("A client key may not use this tool.")
        result = await tool.run(Call(get_runtime(), tool.name, params.arguments or {}, context))
    except LavError as error:
        return _failure(error)
    except (InterfaceError, OperationalError) as error:
        return _failure(StorageUnavailable(error))
    text = result.text or json.dumps(result.data, ensure_ascii=False)
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=result.data
    )


def _failure(error: LavError) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)


_server = Server(
    "lav",
    version=version("lav"),
    instructions=INSTRUCTIONS,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)
# LAV's access control has already checked Host and Origin, as on every other path.
_CHECKED = TransportSecuritySettings(enable_dns_rebinding_protection=False)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    # A manager for each request needs no lifespan events, and ends the work of a client that left.
    manager = StreamableHTTPSessionManager(
        _server,
        stateless=True,
        security_settings=_CHECKED,
        max_request_body_size=django_settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)
