import pytest

from tests.core.wire.streams import assemble, body_of, every_protocol, frames_of
from tests.support.provider import Answer
from verifier.core.wire.conversation import ToolCall


def streamed_and_whole(protocol, answer):
    streamed = assemble(protocol, frames_of(protocol, answer)).reply()
    return streamed, protocol.read(body_of(protocol, answer))


@every_protocol
@pytest.mark.parametrize("marked", [True, False])
def test_only_the_providers_mark_makes_a_refusal(protocol, marked):
    for reply in streamed_and_whole(protocol, Answer("I will not.", refusal=marked)):
        assert (reply.text, reply.refusal, reply.declined) == ("I will not.", marked, marked)


@every_protocol
@pytest.mark.parametrize(
    ("answer", "text", "reasoning"),
    [
        (Answer("\n<think>\nLyon? No.\n</think>\n\nParis."), "Paris.", "Lyon? No."),
        (Answer("<think>Lyon? Or", finish="length"), "", "Lyon? Or"),
        (Answer("<think> is a tag."), "<think> is a tag.", ""),
        (Answer("Write <think>so</think>."), "Write <think>so</think>.", ""),
    ],
)
def test_leading_thinking_is_reasoning(protocol, answer, text, reasoning):
    for reply in streamed_and_whole(protocol, answer):
        assert (reply.text, reply.reasoning) == (text, reasoning)


@every_protocol
def test_the_client_still_gets_the_thinking(protocol):
    answer = Answer("<think>Hm.</think>Paris.")
    assert answer.text in str(assemble(protocol, frames_of(protocol, answer)).body())


@pytest.mark.parametrize(
    ("written", "readable"),
    [
        (r'{"town": "\u676d\u5dde \ud83d\ude00"}', '{"town": "杭州 😀"}'),
        (r'{"code": "\\u676d \u0022 \n", "n": 1.0}', None),
        (r'{"hidden": "\u202e"}', None),
        (r'print("\u676d")', None),
    ],
)
def test_arguments_are_readable_and_mean_the_same(written, readable):
    assert ToolCall("", "tool", written).readable_arguments == (readable or written)
