"""Reads what a Chat Completions request demands of its answer."""

from typing import Any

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


def read_requirements(body: Json) -> Requirements:
    legacy = [{"function": function} for function in objects(body.get("functions"))]
    tools: dict[str, Schema | None] = {}
    hosted = False
    for tool in [*objects(body.get("tools")), *legacy]:
        if not isinstance(name := _name(tool), str):
            hosted = True
        elif tool.get("function"):
            tools[name] = as_schema(member(tool, "function", "parameters")) or {}
        else:
            tools[name] = None
    mode, allowed = _choice(body.get("tool_choice") or body.get("function_call"))
    shape = body.get("response_format")
    is_json = member(shape, "type") in ("json_object", "json_schema")
    # llama.cpp and Fireworks take the schema beside the type.
    schema = as_schema(member(shape, "json_schema", "schema") or member(shape, "schema"))
    return Requirements(
        json=is_json,
        schema=schema if is_json else None,
        tools=tools,
        unlisted_tools=hosted,
        tool_choice=tool_choice(mode, hosted_tools=hosted and not allowed),
        allowed_tools=allowed,
        parallel_calls=body.get("parallel_tool_calls") is not False,
    )


def _choice(choice: Any) -> tuple[Any, tuple[str, ...]]:
    if subset := member(choice, "allowed_tools"):
        return member(subset, "mode"), names(map(_name, objects(member(subset, "tools"))))
    if named := names([_name(choice) or member(choice, "name")]):
        return "required", named
    return choice, ()


def _name(tool: Any) -> Any:
    return member(tool, "function", "name") or member(tool, "custom", "name")
