import json

import pytest

from verifier.core.verdicts.equality import fingerprint
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.reply import Reply


def calling(name, text="", **arguments):
    return Reply(text, tool_calls=(ToolCall(f"id {text}", name, json.dumps(arguments)),))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (calling("read", "Let me look.", path="a"), calling("read", "Reading it.", path="a")),
        (calling("Bash", command="ls", description="List"), calling("Bash", command="ls")),
        (calling("edit", old="a", new="b"), calling("edit", new="b", old="a")),
        (Reply('{"a": [1, 2], "b": "杭"}'), Reply('{\n "b":"\\u676d",\n "a":[1,2]\n}\n')),
        (Reply("<think>One way.</think>\n42"), Reply("42", reasoning="Another.")),
        (Reply("[" * 100_000), Reply("[" * 100_000)),
    ],
)
def test_equal_answers(one, other):
    assert fingerprint(one) == fingerprint(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (calling("bash", command="ls a"), calling("bash", command="ls  a")),
        (calling("bash", command="ls", workdir="/a"), calling("bash", command="ls", workdir="/b")),
        (calling("file_bug", description="Slow"), calling("file_bug", description="Wrong")),
        (calling("read", path="a"), calling("delete", path="a")),
        (calling("read", path="a"), Reply('[["read", {"path": "a"}]]')),
        (Reply('{"a": "x y"}'), Reply('{"a": "xy"}')),
        (Reply("[1, 2]"), Reply("[2, 1]")),
        (Reply("[1]"), Reply("[true]")),
        (Reply("[1e999]"), Reply("[2e999]")),
        (Reply("[0.10000000000000000001]"), Reply("[0.10000000000000000002]")),
        (Reply("No."), Reply("No.", refusal=True)),
        (Reply("It is"), Reply("It is", finish="length")),
        (Reply("Use <think>a</think>."), Reply("Use <think>b</think>.")),
    ],
)
def test_different_answers(one, other):
    assert fingerprint(one) != fingerprint(other)
