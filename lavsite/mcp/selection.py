"""The tool that picks the best of the answers or attempts which the agent supplies."""

from lavsite.mcp.progress import reporting
from lavsite.mcp.tool import Call, Result, Tool
from verifier.core.settings.declaration import SETTINGS
from verifier.core.settings.groups import MAX_CANDIDATES
from verifier.core.wire.protocol import Json
from verifier.services.select import select_given

_OBJECT = {"type": "object"}


async def select(call: Call) -> Result:
    caller = await call.calling_session()
    body = call.own_arguments | {"session": call.named_session or caller}
    async with reporting(call) as listener:
        return Result(await select_given(call.runtime, body, "mcp", [listener]))


def _several(items: Json, description: str) -> Json:
    limits = {"minItems": 1, "maxItems": MAX_CANDIDATES}
    return {"type": "array", "items": items, **limits, "description": description}


def _properties() -> Json:
    criteria = SETTINGS["criteria"]
    return {
        "prompt": {
            "type": "string",
            "description": "The task, with all that is needed to judge an answer to it.",
        },
        "candidates": _several({"type": "string"}, "The answers to compare."),
        "attempts": _several(
            {"anyOf": [{"type": "string"}, _OBJECT, {"type": "array", "items": _OBJECT}]},
            "In place of candidates, finished attempts at the task. Each is a patch, a list of "
            "chat messages, an ATIF trajectory, or the text of a Claude Code or Codex session log.",
        ),
        "sessions": _several(
            {"type": "string"}, "In place of candidates, ids of LAV sessions that tried the task."
        ),
        "criteria": criteria.kind.schema() | {"description": str(criteria.help)},
    }


TOOL = Tool(
    "lav_select",
    "Has the verifier compare answers to one task, or whole attempts at it. Give `prompt` and one "
    "of `candidates`, `attempts` and `sessions`. Returns the winner, the ranking and the scores, "
    "with indexes from 0. An outcome of `fallback` means that no verdict could be had, so the "
    "winner is unverified.",
    select,
    _properties,
    read_only=True,
    for_keys=True,
)
