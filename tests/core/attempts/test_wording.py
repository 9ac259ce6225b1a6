import json

import pytest

from verifier.core.actions.wording import LONGEST, describe, describe_reply
from verifier.core.wire.conversation import ToolCall

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("Edit", {"old_string": "a", "file_path": "shop/cart.py"}, "edit shop/cart.py"),
        ("read_file", {"path": "README.md"}, "read README.md"),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, "read a.py"),
        ("str_replace_editor", {"command": "create", "path": "a.py"}, "write a.py"),
        ("Bash", {"command": "pytest -q", "description": "Test"}, "run pytest -q"),
        ("bash", {"keystrokes": "cd app && make &&\n  ./test\n"}, "run make && ./test"),
        ("shell", {"command": ["bash", "-lc", "ls -la"]}, "run ls -la"),
        ("apply_patch", PATCH, "edit a.py, b.py"),
        ("shell", {"command": ["apply_patch", PATCH]}, "edit a.py, b.py"),
        ("Grep", {"path": "src", "pattern": "total"}, "search total"),
        ("mcp__weather__forecast", {"days": 3, "town": "Oslo"}, "forecast Oslo"),
        ("lav_status", {}, "lav_status"),
        ("Edit", '{"file_path": "cut', 'edit {"file_path": "cut'),
    ],
)
def test_a_call_reads_as_a_verb_and_its_subject(name, arguments, expected):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    assert describe(ToolCall("1", name, text)) == expected


def test_a_reply_is_its_calls_or_else_the_start_of_its_text():
    calls = [ToolCall("", "Read", '{"path": "a"}'), ToolCall("", "Read", '{"path": "b"}')]
    assert describe_reply("Let me look.", calls) == "read a; read b"
    assert describe_reply("Done.\n" + "x" * 999, []) == ("Done. " + "x" * 999)[: LONGEST - 1] + "…"
