"""Every tool reaches the provider as a plain function, under a name that any provider takes."""

import hashlib
import re
from collections.abc import Mapping

from verifier.core.translation.form import Request, Tool, untranslatable
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.protocol import Json
from verifier.core.wire.requirements import member
from verifier.core.wire.responses.items import qualified

LONGEST_NAME = 64
_INPUT = "input"
# Hosted tools that only look things up.
_LOOKUPS = ("web_search", "web_fetch", "x_search", "tool_search")


def safe_name(name: str) -> str:
    """The same name always gives the same result, so that earlier calls still match."""
    safe = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
    if safe == name and len(safe) <= LONGEST_NAME:
        return name
    return f"{safe[: LONGEST_NAME - 9]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def provider_name(name: str, namespace: str | None = None) -> str:
    return safe_name(f"{namespace}__{name}" if namespace else name)


def offer(request: Request, tool: Tool) -> None:
    request.tools[provider_name(tool.name, tool.namespace)] = tool


def function_tool(declared: Json, schema: Json | None, namespace: str = "") -> Tool:
    return Tool(
        name=declared["name"],
        namespace=namespace,
        description=declared.get("description") or "",
        schema=schema or {"type": "object", "properties": {}},
        strict=bool(declared.get("strict")),
    )


def custom_tool(declared: Json, namespace: str = "") -> Tool:
    about = "The tool's whole input, as plain text."
    shape = member(declared, "format", "grammar") or declared.get("format")
    if grammar := member(shape, "definition"):
        about += f" It must follow this {member(shape, 'syntax')} grammar:\n{grammar}"
    return Tool(
        name=declared["name"],
        namespace=namespace,
        kind="custom",
        description=declared.get("description") or "",
        schema={
            "type": "object",
            "properties": {_INPUT: {"type": "string", "description": about}},
            "required": [_INPUT],
        },
    )


def as_arguments(custom_input: str) -> str:
    return encode({_INPUT: custom_input}).decode()


def as_custom_input(arguments: str) -> str:
    """Some models write the text itself where the arguments belong."""
    try:
        text = member(decode(arguments), _INPUT)
    except ValueError:
        return arguments
    return text if isinstance(text, str) else arguments


def drop_hosted(request: Request, hosted: Mapping[str, str], choice: object) -> None:
    """`hosted` has the type of each tool that the provider would have run, by its field.

    An agent manages without a search that is one tool among its own. A request that is about the
    search would get an invented answer.
    """
    for field, kind in hosted.items():
        chosen = str(member(choice, "name") or member(choice, "type")).startswith(_LOOKUPS)
        if not kind.startswith(_LOOKUPS) or not request.tools:
            raise untranslatable(field)
        if chosen and not request.demands.allowed_tools:
            raise untranslatable("tool_choice")
        request.dropped.add(f"tools.{kind}")


def offered(request: Request) -> tuple[dict[str, Tool], str | None]:
    """The tools that `tool_choice` allows, and the one that it forces, if any."""
    allowed = request.demands.allowed_tools
    tools = {
        name: tool
        for name, tool in request.tools.items()
        if not allowed or qualified(tool.namespace, tool.name) in allowed
    }
    if allowed and not tools:
        raise untranslatable("tool_choice")
    if len(allowed) == 1 and request.demands.tool_choice == "required":
        return request.tools, next(iter(tools))
    return tools, None
