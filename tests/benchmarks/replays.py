"""Recorded attempts of an agent, as the requests that it sent and the steps that it got."""

import json
import random
from dataclasses import dataclass

from msgspec.structs import replace

from tests.benchmarks.agent import filler
from verifier.core.attempts.attempt import Step
from verifier.core.attempts.reading import read_attempt
from verifier.core.wire.conversation import ToolCall


@dataclass(frozen=True)
class Replay:
    number: int
    system: str
    tools: list[dict]
    task: str
    steps: list[Step]

    def requests(self):
        """A Chat Completions request for each step. `task#7` tells the provider whose it is."""
        messages = [
            {"role": "system", "content": self.system},
            {"role": "user", "content": f"task#{self.number} {self.task}"},
        ]
        for step in self.steps:
            yield {"model": "gen", "messages": messages, "tools": self.tools, "stream": True}
            messages = [*messages, *_messages(step)]


def shell_agent(folder):
    """Every attempt under the folder as it was recorded: a short prompt, and a tool or two."""
    replays = []
    for number, path in enumerate(sorted(folder.rglob("*.json"))):
        attempt = read_attempt(path)
        steps = [step for step in attempt.steps if step.source == "agent"]
        names = sorted({call.name for step in steps for call in step.calls})
        tools = [_tool(name, "Runs a command.") for name in names]
        replays.append(
            Replay(number, "You can use a computer's shell.", tools, attempt.task, steps)
        )
    return replays


def with_read_tools(replay):
    """The same steps by an agent with 9,500 tokens of system prompt and tools.

    A coin makes each step a call of `Read`, and another makes the rest `Edit` or `Bash`.
    """
    rng = random.Random(replay.number)

    def retooled(step):
        path, recorded = f"/app/{step.number}.py", "".join(call.arguments for call in step.calls)
        name, arguments = rng.choice(
            [
                ("Read", {"file_path": path}),
                ("Read", {"file_path": path}),
                ("Edit", {"file_path": path, "new_string": recorded}),
                ("Bash", {"command": f"pytest {path}"}),
            ]
        )
        call = ToolCall("", name, json.dumps(arguments))
        return replace(step, calls=(call,), results=("".join(step.results),))

    names = ["Read", "Edit", "Bash", *(f"Tool{n}" for n in range(13))]
    tools = [_tool(name, filler(1500, name)) for name in names]
    steps = [retooled(step) for step in replay.steps]
    return Replay(replay.number, filler(12_000, "system"), tools, replay.task, steps)


def _tool(name, description):
    function = {"name": name, "description": description, "parameters": {"type": "object"}}
    return {"type": "function", "function": function}


def _messages(step):
    said = {"role": "assistant", "content": step.text}
    if not step.calls:
        return [said, {"role": "user", "content": "\n".join(step.results) or "Go on."}]
    ids = [f"call_{step.number}_{n}" for n in range(len(step.calls))]
    said["tool_calls"] = [
        {"id": id_, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for id_, c in zip(ids, step.calls, strict=True)
    ]
    results = zip(ids, [*step.results, *[""] * len(ids)], strict=False)
    return [said, *({"role": "tool", "tool_call_id": i, "content": text} for i, text in results)]
