"""The tool that picks the best of the answers which the agent supplies."""

from lavsite.mcp.progress import reporting
from lavsite.mcp.tool import Call, Result, Tool
from verifier.core.settings.declaration import SETTINGS
from verifier.core.settings.groups import MAX_CANDIDATES
from verifier.core.wire.protocol import Json
from verifier.services.select import select_given


async def select(call: Call) -> Result:
    caller = await call.calling_session()
    body = call.own_arguments | {"session": call.named_session or caller}
    async with reporting(call) as listener:
        return Result(await select_given(call.runtime, body, "mcp", [listener]))


def _properties() -> Json:
    criteria = SETTINGS["criteria"]
    return {
        "prompt": {
            "type": "string",
            "description": "The task, with all that is needed to judge an answer to it.",
        },
        "candidates": {
            "type": "array",
            "items": {"type": "string"},
            "minItems": 1,
            "maxItems": MAX_CANDIDATES,
            "description": "The answers to compare.",
        },
        "criteria": criteria.kind.schema() | {"description": str(criteria.help)},
    }


TOOL = Tool(
    "lav_select",
    "Has the verifier compare answers to one task in a tournament. Returns the winner, the "
    "ranking and the scores, with indexes from 0. An outcome of `fallback` means that no "
    "verdict could be had, so the winner is unverified.",
    select,
    _properties,
    required=("prompt", "candidates"),
    read_only=True,
    for_keys=True,
)
