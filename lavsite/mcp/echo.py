"""The tool that ranks empathetic replies."""

from judge.checking import MAX_CANDIDATES, PROSE
from judge.config import TAU
from judge.judging import echo_judge
from judge.results import text_table
from lavsite.mcp.progress import reporting
from lavsite.mcp.tool import Call, Result, Tool
from verifier.core.wire.protocol import Json


async def judge(call: Call) -> Result:
    async with reporting(call) as listener:
        result = await echo_judge(call.runtime, call.arguments, "mcp", [listener])
    return Result(result, text_table(result))


def _properties() -> Json:
    replies = {"type": "array", "items": PROSE.schema(), "minItems": 1, "maxItems": MAX_CANDIDATES}
    described = {
        "user": (PROSE.schema(), "What the person said, with any cues of voice or tone."),
        "candidates": (replies, "The replies to rank. They are called C1, C2 and so on."),
        "scenario": (PROSE.schema(), "What else is known of the situation."),
        "tau": (TAU.schema(), "The share of its top score that a stage needs to pass its gate."),
        "provider": ({"type": "string"}, "The route that judges. Leave it out unless asked."),
        "model": ({"type": "string"}, "The model that judges. Leave it out unless asked."),
    }
    return {name: schema | {"description": text} for name, (schema, text) in described.items()}


TOOL = Tool(
    "echo_judge",
    "Ranks empathetic replies to a person. For each it names the weakest stage (perceiving the "
    "emotion, inferring the need, or choosing a strategy) and says how to redo it.",
    judge,
    _properties,
    required=("user", "candidates"),
    read_only=True,
    for_keys=True,
)
