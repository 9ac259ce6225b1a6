import pytest

from tests.core.wire.streams import assemble, body_of, chunk, every_protocol, frame, frames_of
from tests.support.provider import Answer
from verifier.core.errors import UpstreamError
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.protocols import CHAT, MESSAGES, RESPONSES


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


def fragment(name, arguments):
    function = {"arguments": arguments} | ({"name": name} if name else {})
    return chunk({"tool_calls": [{"index": 0, "function": function}]})


@pytest.mark.parametrize(
    "fragments",
    [
        [("f", '{"a":1}'), ("f", '{"a":2}')],
        [("f", ""), ("", '{"a":1}'), ("f", ""), ("", '{"a"'), ("", ":2}")],
        [("f", '{"a"'), ("f", ":1}"), ("f", '{"a"'), ("f", ":2}"), ("f", "")],
    ],
)
def test_calls_that_share_an_index_and_have_no_ids_stay_apart(fragments):
    frames = [fragment(*each) for each in fragments] + [chunk(finish="tool_calls")]
    calls = assemble(CHAT, frames).reply().tool_calls
    assert [(call.name, call.arguments) for call in calls] == [("f", '{"a":1}'), ("f", '{"a":2}')]


def test_the_reason_for_a_failed_response_may_follow_it():
    failed = frame({"type": "response.failed", "response": {"error": None, "output": []}})
    with pytest.raises(UpstreamError, match="broke off"):
        assemble(RESPONSES, [failed]).reply()
    with pytest.raises(UpstreamError, match="No quota"):
        assemble(RESPONSES, [failed, frame({"type": "error", "message": "No quota."})])


def test_compaction_and_advice_are_counted():
    answer = {"input_tokens": 200, "output_tokens": 28}
    compaction = {"input_tokens": 55_000, "output_tokens": 321}
    usage = MESSAGES.usage([{"usage": answer | {"iterations": [compaction, answer]}}])
    assert usage.total == 55_549
