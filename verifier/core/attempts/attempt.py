"""An agent's whole try at a task, whichever format it came in."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from verifier.core.wire.conversation import ToolCall, Turn


class Step(Struct, frozen=True, omit_defaults=True):
    """One reply of the agent with what its tools returned, or a later message of the user."""

    source: Literal["agent", "user"] = "agent"
    number: int = 0  # among the agent's steps, from 1
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    results: tuple[str, ...] = ()
    action: str = ""  # in a few words, for pages


class CheckResult(Struct, frozen=True):
    command: str
    passed: bool
    output: str = ""


class Attempt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """It has no field for a grade, so a benchmark's label cannot reach a verifier."""

    name: str = ""  # for people; the verifier never sees it
    task: str = ""
    steps: tuple[Step, ...] = ()
    patch: str | None = None  # None where only the steps show what changed
    output: str = ""  # what the agent's command printed
    check: CheckResult | None = None
    crashed: bool = False

    @property
    def step_count(self) -> int:
        return max((step.number for step in self.steps), default=0)


def attempt_of(turns: Iterable[Turn], *, crashed: bool = False) -> Attempt:
    """What the user said before the first reply is the task. Harnesses' notes are left out."""
    task: list[str] = []
    steps: list[Step] = []
    callers: dict[str, int] = {}
    number, previous = 0, ""
    for turn in turns:
        if turn.role == "assistant":
            # Logs write each block of one reply as a message of its own.
            if previous != "assistant":
                number += 1
                steps.append(Step(number=number))
            text = "\n\n".join(filter(None, [steps[-1].text, turn.text]))
            steps[-1] = replace(steps[-1], text=text, calls=steps[-1].calls + turn.tool_calls)
            callers |= {call.id: len(steps) - 1 for call in turn.tool_calls if call.id}
        elif turn.role == "tool" and steps:
            index = callers.get(turn.tool_call_id, -1)
            steps[index] = replace(steps[index], results=(*steps[index].results, turn.text))
        elif turn.role == "user" and steps:
            steps.append(Step("user", text=turn.text))
        elif turn.role == "user":
            task.append(turn.text)
        previous = turn.role
    return Attempt(task="\n\n".join(task).strip(), steps=tuple(steps), crashed=crashed or not steps)
