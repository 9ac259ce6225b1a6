import json

import pytest

from verifier.core.verdicts.equality import fingerprint, result_of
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


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("9 eggs at $2 each.\nSo she makes **$18** a day.", "18"),
        ("9 * 2 = 18\nA: 18.0", "18"),
        ("The answer is 1,000.\nI checked it 2 times.", "1000"),
        (r"So the side is \boxed{\frac{1}{2}}", "1/2"),
        ("<think>It is 3.</think>答案是 4。", "4"),
        ("It opened in 1969. It is still in use.", None),
        ("Try these:\n1. Sleep\n2. Walk for 20 minutes", None),
        ("```python\nreturn 0\n```", None),
        ('{"name": "Ada", "age": 36}', None),
        ("", None),
    ],
)
def test_the_result_of_a_reply(text, result):
    assert result_of(Reply(text)) == result


def test_a_reply_that_was_cut_off_or_calls_a_tool_has_no_result():
    assert result_of(Reply("So far we have 12", finish="length")) is None
    assert result_of(Reply("Waiting for 5", tool_calls=(ToolCall("1", "sleep", "{}"),))) is None
