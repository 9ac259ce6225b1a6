"""One small attempt, written in each format that LAV reads, and a verifier of progress."""

import json
import re

from tests.support.provider import Answer

TASK = "Make the cart's total include tax."
COMMAND = "sed -i s/net/gross/ cart.py"
PATCH = "diff --git a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-net\n+gross\n"


def atif(*steps, task=TASK, **fields):
    """Each step is a command and its output."""
    made = [
        {
            "source": "agent",
            "message": f"Step {number} of my plan.",
            "tool_calls": [
                {"tool_call_id": "c", "function_name": "bash", "arguments": {"command": command}}
            ],
            "observation": {"results": [{"source_call_id": "c", "content": output}]},
        }
        for number, (command, output) in enumerate(steps, 1)
    ]
    return {"steps": [{"source": "user", "message": task}, *made], **fields}


def rated(quality, padding=0):
    return atif((COMMAND, f"{'.' * padding} quality={quality}"))


def lines(*entries):
    return "\n".join(map(json.dumps, entries))


CHAT = [
    {"role": "system", "content": "You are an agent."},
    {"role": "user", "content": TASK},
    {
        "role": "assistant",
        "content": "Editing.",
        "tool_calls": [
            {"id": "c", "function": {"name": "bash", "arguments": json.dumps({"command": COMMAND})}}
        ],
    },
    {"role": "tool", "tool_call_id": "c", "content": "1 passed"},
    {"role": "assistant", "content": "Done."},
]
_USE = {"type": "tool_use", "id": "c", "name": "bash", "input": {"command": COMMAND}}
_RESULT = {"type": "tool_result", "tool_use_id": "c", "content": "1 passed"}
MESSAGES = [
    {"role": "user", "content": f"<system-reminder>Be brief.</system-reminder>{TASK}"},
    {"role": "assistant", "content": [{"type": "text", "text": "Editing."}]},
    {"role": "assistant", "content": [_USE]},
    {"role": "user", "content": [_RESULT]},
    {"role": "assistant", "content": [{"type": "text", "text": "Done."}]},
]
RESPONSES = [
    {"role": "user", "content": "<environment_context>/app</environment_context>"},
    {"role": "user", "content": [{"type": "input_text", "text": TASK}]},
    {"role": "assistant", "content": [{"type": "output_text", "text": "Editing."}]},
    {
        "type": "function_call",
        "call_id": "c",
        "name": "bash",
        "arguments": json.dumps({"cmd": COMMAND}),
    },
    {"type": "function_call_output", "call_id": "c", "output": "1 passed"},
    {"role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
]
CLAUDE_CODE = [
    {"type": "queue-operation", "content": TASK},
    {"type": "api-request-blob", "message": {"role": "user", "content": "A copy of a request"}},
    *({"type": message["role"], "message": message} for message in MESSAGES),
    {"type": "assistant", "isSidechain": True, "message": {"role": "assistant", "content": "Sub"}},
]
CODEX = [
    {"type": "session_meta", "payload": {"id": "1"}},
    {"type": "event_msg", "payload": {"type": "task_started"}},
    *({"type": "response_item", "payload": item} for item in RESPONSES),
    {"type": "event_msg", "payload": {"type": "task_complete"}},
]
_RUN = {"type": "command_execution", "command": COMMAND, "aggregated_output": "1 passed"}
CODEX_EXEC = [
    {"type": "thread.started"},
    {"type": "turn.started"},
    {"type": "item.completed", "item": {"type": "agent_message", "text": "Editing."}},
    {"type": "item.completed", "item": {"id": "1", "exit_code": 0, **_RUN}},
    {"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}},
    {"type": "turn.completed"},
]


def asked_steps(call):
    return [int(number) for number in re.findall(r"<progress_(\d+)>digit", call.prompt)]


def rising(call):
    """Gives step n the digit n, up to 9."""
    tags = (f"<progress_{n}>{min(n, 9)}</progress_{n}>" for n in asked_steps(call))
    return Answer("I read the steps.\n" + "\n".join(tags))
