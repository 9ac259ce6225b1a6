"""Reads what a Responses request demands of its answer."""

from verifier.core.wire.protocol import Json
from verifier.core.wire.requests import objects
from verifier.core.wire.requirements import (
    Requirements,
    Schema,
    as_schema,
    member,
    names,
    tool_choice,
)
from verifier.core.wire.responses.items import declared_tools, qualified

# By a built-in tool's type, the name of its calls.
_BUILT_IN = {
    "computer": "computer",
    "computer_use": "computer",
    "computer_use_preview": "computer",
    "local_shell": "local_shell",
    "shell": "shell",
    "apply_patch": "apply_patch",
    "tool_search": "tool_search",
}


def read_requirements(body: Json) -> Requirements:
    tools: dict[str, Schema | None] = {}
    hosted = False
    for namespace, tool in declared_tools(body):
        kind = str(tool.get("type"))
        if kind in ("function", "custom"):
            schema = as_schema(tool.get("parameters")) or {}
            tools[qualified(namespace, tool.get("name"))] = schema if kind == "function" else None
        elif kind in _BUILT_IN:
            tools[_BUILT_IN[kind]] = None
        else:
            hosted = True
    mode = choice = body.get("tool_choice")
    allowed: tuple[str, ...] = ()
    if isinstance(choice, dict):
        subset = choice.get("type") == "allowed_tools"
        mode = choice.get("mode") if subset else "required"
        chosen = list(map(_name, objects(choice.get("tools") if subset else [choice])))
        hosted = not tools.keys() >= set(chosen)
        allowed = () if hosted else names(chosen)
    shape = member(body, "text", "format")
    is_json = member(shape, "type") in ("json_object", "json_schema")
    return Requirements(
        json=is_json,
        schema=as_schema(member(shape, "schema")) if is_json else None,
        tools=tools,
        unlisted_tools="tool_search" in tools,
        tool_choice=tool_choice(mode, hosted_tools=hosted),
        allowed_tools=allowed,
        parallel_calls=body.get("parallel_tool_calls") is not False,
    )


def _name(tool: Json) -> str:
    return _BUILT_IN.get(str(tool.get("type"))) or qualified(
        tool.get("namespace"), tool.get("name")
    )
