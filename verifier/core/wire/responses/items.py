"""The items that Responses uses for both input and output."""

from collections.abc import Iterator

from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.protocol import Json
from verifier.core.wire.requests import as_text, objects

_ARGUMENT_FIELDS = ("arguments", "input", "action", "actions", "operation")


def tool_call(item: Json) -> ToolCall | None:
    """The call in an item that the client must answer. Hosted tools' calls have no `call_id`."""
    kind = as_text(item.get("type"))
    if not kind.endswith("_call") or not (item.get("call_id") or kind == "function_call"):
        return None
    name = qualified(item.get("namespace"), item.get("name") or kind.removesuffix("_call"))
    arguments = next((item[field] for field in _ARGUMENT_FIELDS if field in item), None)
    return ToolCall(as_text(item.get("call_id")), name, as_text(arguments))


def qualified(namespace: object, name: object) -> str:
    return f"{namespace}.{name}" if namespace else as_text(name)


def declared_tools(body: Json) -> Iterator[tuple[str, Json]]:
    """Each tool with its namespace. An input item adds those that were loaded on the way."""
    for holder in (body, *objects(body.get("input"))):
        for tool in objects(holder.get("tools")):
            if tool.get("type") == "namespace":
                namespace = as_text(tool.get("name")) or "tools"
                yield from ((namespace, inner) for inner in objects(tool.get("tools")))
            else:
                yield "", tool
