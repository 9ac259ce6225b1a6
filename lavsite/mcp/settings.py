"""The tools that read and change settings."""

import secrets

from channels.db import database_sync_to_async

from lavsite.mcp.tool import SESSION_ARGUMENTS, Call, Result, Tool
from verifier.core.errors import InvalidRequest
from verifier.core.settings.declaration import SETTINGS, Editor
from verifier.core.wire.protocol import Json
from verifier.services.status import read_status, session_state
from verifier.storage.sessions.attribution import TICKET
from verifier.storage.sessions.models import Session


async def status(call: Call) -> Result:
    caller = await call.calling_session()
    session = call.named_session or caller
    report = await read_status(call.runtime, session)
    report["config"].pop("checkUrl")  # its query may hold a token
    return Result(report if session else report | {"notice": _how_to_say_whose()})


async def set_globally(call: Call) -> Result:
    config = call.runtime.config
    if call.arguments:
        await database_sync_to_async(config.save_settings)(call.arguments, editor="agent")
    values = config.current.values()
    return Result({"config": {key: values[key] for key in _properties("agent")}})


async def set_for_session(call: Call) -> Result:
    caller = await call.calling_session()
    session = call.named_session or caller
    if not session:
        raise InvalidRequest({"session": f"Nothing was changed. {_how_to_say_whose()}"})
    # Models make up ids such as "current". Changing one of those would only seem to work.
    if caller not in ("", session) and not await _was_seen(call, session):
        raise InvalidRequest({"session": "LAV knows no such session. Leave it out for your own."})
    if changes := call.own_arguments:
        await database_sync_to_async(call.runtime.config.save_session)(session, changes)
    return Result(await session_state(call.runtime, session))


async def _was_seen(call: Call, session: str) -> bool:
    await call.runtime.recorder.flush()
    return await database_sync_to_async(Session.objects.filter(id=session).exists)()


def _how_to_say_whose() -> str:
    return (
        "LAV cannot tell which session this call is from. Repeat it once with "
        f'"{TICKET}": "{secrets.token_hex(4)}" added. If you just did, pass "session" instead: '
        "the user finds the id on the Sessions page of LAV's dashboard."
    )


def _properties(editor: Editor) -> Json:
    return {
        key: {"anyOf": [setting.kind.schema(), {"type": "null"}], "description": str(setting.help)}
        for key, setting in SETTINGS.items()
        if editor in setting.editors
    }


TOOLS = (
    Tool(
        "lav_status",
        "Shows LAV's global settings, its counters, its last error, and what applies to this "
        "session. With trackProgress on, `session.progress` says from 0 to 1 how likely your work "
        "so far is to satisfy the task. If it stays level or falls, change your approach.",
        status,
        lambda: SESSION_ARGUMENTS,
        read_only=True,
    ),
    Tool(
        "lav_set",
        "Changes LAV's global settings, for every session and client, from the next request on. "
        "Pass only the settings to change; null restores a default.",
        set_globally,
        lambda: _properties("agent"),
    ),
    Tool(
        "lav_session",
        'Changes LAV\'s settings for this session only. {"enabled": false} turns the verifier off. '
        "Pass only the settings to change; null goes back to the global value. With no arguments "
        "it shows the session's settings.",
        set_for_session,
        lambda: _properties("session") | SESSION_ARGUMENTS,
        for_keys=True,
    ),
)
