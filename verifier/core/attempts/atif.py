"""ATIF, the Agent Trajectory Interchange Format of Harbor."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from verifier.core.attempts.attempt import Attempt, attempt_of
from verifier.core.wire.conversation import ToolCall, Turn
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Part
from verifier.core.wire.requests import as_text, objects, parse
from verifier.core.wire.turns import user_turns


class _Call(Struct):
    tool_call_id: str | None = None
    function_name: str | None = None
    tool_name: str | None = None  # in early files
    arguments: Any = None


class _Result(Struct):
    content: Any = None


class _Observation(Struct):
    results: list[_Result] | None = None


class _Step(Struct):
    source: str
    message: Any = None
    tool_calls: list[_Call] | None = None
    observation: _Observation | None = None


def read_atif(document: Json) -> Attempt:
    """A trajectory, or a trial that holds one."""
    trajectory = document.get("trajectory", document)
    steps = trajectory.get("steps") if isinstance(trajectory, dict) else []
    turns = (turn for step in parse(steps, list[_Step], "steps") for turn in _turns(step))
    attempt = attempt_of(turns)
    return replace(attempt, crashed=True) if document.get("exception_info") else attempt


def _turns(step: _Step) -> Iterator[Turn]:
    if step.source == "user":
        yield from user_turns([Part(_text(step.message))])
    elif step.source == "agent":
        calls = (
            ToolCall(
                c.tool_call_id or "", c.function_name or c.tool_name or "", as_text(c.arguments)
            )
            for c in step.tool_calls or ()
        )
        yield Turn("assistant", _text(step.message), tool_calls=tuple(calls))
    for result in (step.observation and step.observation.results) or ():
        yield Turn("tool", _text(result.content))
    yield Turn("system")  # keeps the next step from being joined to this one


def _text(content: Any) -> str:
    if not isinstance(content, list):
        return as_text(content)
    return "\n".join(as_text(p.get("text", f"[{p.get('type')}]")) for p in objects(content))
