"""Reads what an Anthropic Messages request demands of its answer."""

from verifier.core.wire.protocol import Json
from verifier.core.wire.requests import objects
from verifier.core.wire.requirements import Requirements, as_schema, member, names, tool_choice

CLIENT_TOOLS = ("custom", "bash_", "text_editor_", "computer_", "browser_", "memory_")


def declared_tools(body: Json) -> list[Json]:
    """The request's tools, after the changes that system turns make in mid-conversation."""
    tools = list(objects(body.get("tools")))
    removed: set[str] = set()
    for message in objects(body.get("messages")):
        for block in objects(message.get("content") if message.get("role") == "system" else None):
            definition = member(block, "tool", "definition")
            changed = names([member(definition, "name"), member(block, "tool", "name")])
            if block.get("type") == "tool_removal":
                removed.update(changed)
            elif block.get("type") == "tool_addition":
                removed.difference_update(changed)
                tools += objects([definition])
    return [tool for tool in tools if removed.isdisjoint(names([tool.get("name")]))]


def read_requirements(body: Json) -> Requirements:
    declared = declared_tools(body)
    own = [tool for tool in declared if str(tool.get("type") or "custom").startswith(CLIENT_TOOLS)]
    tools = {t["name"]: as_schema(t.get("input_schema")) for t in own if names([t.get("name")])}
    choice = body.get("tool_choice")
    mode, hosted = member(choice, "type"), len(own) < len(declared)
    allowed = names([member(choice, "name")])
    if mode == "tool":
        mode, hosted = "required", not tools.keys() & allowed
    shape = member(body, "output_config", "format") or body.get("output_format")
    schema = as_schema(member(shape, "schema"))
    return Requirements(
        json=schema is not None,
        schema=schema,
        tools=tools,
        # A toolset has no name, and its members have their own.
        unlisted_tools=any("name" not in tool for tool in declared),
        tool_choice=tool_choice(mode, hosted_tools=hosted),
        allowed_tools=() if hosted else allowed,
        parallel_calls=not member(choice, "disable_parallel_tool_use"),
    )
