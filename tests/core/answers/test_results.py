import pytest

from verifier.core.answers.results import result_of
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.reply import Reply

QUESTION = "She has $1,200. What day is it in 45 days?"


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
        ("So in 45 days it will be Friday.", None),
        ("She has $1,200.00 left.", None),
        ("The answer is 45.", "45"),
        ("The answer is **Friday**.", "friday"),
        ("Answer: (B) Mars", "B"),
        ("The answer is B.", "B"),
        ("The answer is that it depends on the weather.", None),
    ],
)
def test_the_result_of_a_reply(text, result):
    assert result_of(Reply(text), QUESTION) == result


def test_a_reply_that_was_cut_off_or_calls_a_tool_has_no_result():
    assert result_of(Reply("So far we have 12", finish="length"), "") is None
    assert result_of(Reply("Waiting for 5", tool_calls=(ToolCall("1", "sleep", "{}"),)), "") is None
