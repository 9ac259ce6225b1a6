"""The session logs of Claude Code and Codex, and what they print as JSON Lines."""

from collections.abc import Sequence
from typing import Any

from verifier.core.attempts.attempt import Attempt, attempt_of
from verifier.core.wire.protocol import Json
from verifier.core.wire.protocols import MESSAGES, RESPONSES
from verifier.core.wire.requests import as_text


def read_log(lines: Sequence[Json]) -> Attempt | None:
    """None if these are not the lines of a log."""
    for read in (_claude_code, _codex_session, _codex_exec):
        if attempt := read(lines):
            return attempt
    return None


def _claude_code(lines: Sequence[Json]) -> Attempt | None:
    said = [line for line in _of_type(lines, "user", "assistant") if _part(line, "message")]
    if not said:
        return None
    # A subagent's steps reach the agent as one tool result, unless the log is the subagent's own.
    own = [line for line in said if not (line.get("isSidechain") or line.get("parent_tool_use_id"))]
    said = own or said
    messages = [
        line["message"] for line in said if not (line.get("isMeta") or line.get("isCompactSummary"))
    ]
    failed = any(result.get("is_error") for result in _of_type(lines, "result")[-1:])
    crashed = failed or bool(said[-1].get("isApiErrorMessage"))
    return attempt_of(MESSAGES.conversation({"messages": messages}).turns, crashed=crashed)


def _codex_session(lines: Sequence[Json]) -> Attempt | None:
    items = [_part(line, "payload") for line in _of_type(lines, "response_item")]
    if not items:
        return None
    events = [_part(line, "payload") for line in _of_type(lines, "event_msg")]
    ending = _of_type(events, "task_started", "task_complete", "turn_aborted")[-1:]
    crashed = any(event["type"] != "task_complete" or event.get("error") for event in ending)
    return attempt_of(RESPONSES.conversation({"input": items}).turns, crashed=crashed)


def _codex_exec(lines: Sequence[Json]) -> Attempt | None:
    if not _of_type(lines, "thread.started"):
        return None
    items: list[Json] = []
    for item in (_part(line, "item") for line in _of_type(lines, "item.completed")):
        if item.get("type") == "agent_message":
            items.append({"role": "assistant", "content": as_text(item.get("text"))})
        elif item.get("type") == "command_execution":
            result = {"exit_code": item.get("exit_code"), "output": item.get("aggregated_output")}
            items += _exchange(item, "shell", {"command": item.get("command")}, result)
        elif item.get("type") == "file_change":
            items += _exchange(item, "edit", {"changes": item.get("changes")}, item.get("status"))
    ending = _of_type(lines, "turn.started", "turn.completed", "turn.failed")[-1:]
    crashed = any(event["type"] != "turn.completed" for event in ending)
    return attempt_of(RESPONSES.conversation({"input": items}).turns, crashed=crashed)


def _exchange(item: Json, tool: str, arguments: Json, result: Any) -> list[Json]:
    call = {"call_id": as_text(item.get("id"))}
    return [
        call | {"type": "function_call", "name": tool, "arguments": as_text(arguments)},
        call | {"type": "function_call_output", "output": as_text(result)},
    ]


def _of_type(lines: Sequence[Json], *types: str) -> list[Json]:
    return [line for line in lines if line.get("type") in types]


def _part(line: Json, key: str) -> Json:
    return value if isinstance(value := line.get(key), dict) else {}
