"""What particular providers put in their streams."""

import pytest

from tests.core.wire.streams import CALL, assemble, body_of, chunk, every_protocol, frame, frames_of
from tests.support.provider import Answer
from tests.support.provider.playing import FORMATS
from verifier.core.errors import UpstreamError, UpstreamRefusal
from verifier.core.wire.protocols import CHAT, MESSAGES, RESPONSES
from verifier.core.wire.reply import Usage


def message_of(*deltas):
    body = assemble(CHAT, [*map(chunk, deltas), chunk(finish="stop")]).body()
    return body["choices"][0]["message"]


def block_stream(block, deltas, stop_reason="end_turn", **stop):
    events = [
        {"type": "message_start", "message": {"id": "m", "usage": {"input_tokens": 5}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0, **stop},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {}},
        {"type": "message_stop"},
    ]
    return assemble(MESSAGES, map(frame, events))


@pytest.mark.parametrize("index", [{}, {"index": 0}], ids=["no index", "always 0"])
def test_geminis_calls_stay_apart_and_keep_their_signature(index):
    signature = {"google": {"thought_signature": "sig"}}
    first = {"id": "a", "function": {"name": "f", "arguments": "{}"}, "extra_content": signature}
    second = {"id": "b", "function": {"name": "f", "arguments": '{"x":1}'}}
    message = message_of({"tool_calls": [first | index]}, {"tool_calls": [second | index]})
    assert message["tool_calls"] == [call | {"type": "function"} for call in (first, second)]


def test_labels_repeated_on_every_chunk_are_not_doubled():
    def delta(arguments):
        function = {"name": "f", "arguments": arguments}
        call = {"index": 0, "id": "a", "type": "function", "function": function}
        return {"role": "assistant", "tool_calls": [call]}

    message = message_of(delta("{"), delta("}"))
    assert message["role"] == "assistant"
    assert message["tool_calls"] == [
        {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    ]


def test_reasoning_details_are_joined_and_encrypted_ones_kept_whole():
    text = {"type": "reasoning.text", "index": 0, "format": "claude"}
    sealed = [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in "xy"]
    details = [text | {"text": "a"}, text | {"text": "b"}, text | {"signature": "s"}, *sealed]
    message = message_of(*({"reasoning_details": [detail]} for detail in details))
    assert message["reasoning_details"] == [text | {"text": "ab", "signature": "s"}, *sealed]


def test_refusals_annotations_and_unknown_fields_survive():
    message = message_of(
        {"refusal": "I can", "annotations": [{"n": 1}], "novel": {"text": "a"}},
        {"refusal": "not.", "annotations": [{"n": 2}], "novel": {"text": "b"}, "content": None},
    )
    assert message == {
        "role": "assistant",
        "content": None,
        "refusal": "I cannot.",
        "annotations": [{"n": 1}, {"n": 2}],
        "novel": {"text": "ab"},
    }


def test_mistrals_thinking_parts_are_reasoning():
    thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]
    frames = [chunk({"content": thinking}), chunk({"content": "Yes."}, "stop")]
    reply = assemble(CHAT, frames).reply()
    assert (reply.reasoning, reply.text) == ("Hm.", "Yes.")


def test_azures_empty_first_chunk_keeps_its_fields_and_loses_its_blank_id():
    first = frame({"id": "", "choices": [], "prompt_filter_results": [{"ok": True}]})
    body = assemble(CHAT, [first, chunk({"content": "a"}, "stop", timings={"n": 1})]).body()
    assert (body["id"], body["timings"]) == ("c", {"n": 1})
    assert body["prompt_filter_results"] == [{"ok": True}]


def test_streamed_logprobs_reach_the_body():
    answer = Answer("ab", logprobs=[("a", {"a": -0.1}), ("b", {"b": -0.2, "c": -2.0})])
    assert assemble(CHAT, frames_of(CHAT, answer)).body() == body_of(CHAT, answer)


@every_protocol
@pytest.mark.parametrize("ending", ["insufficient_system_resource", "abort"])
def test_an_ending_that_reports_a_failure_is_no_answer(protocol, ending):
    with pytest.raises(UpstreamError, match=ending):
        assemble(protocol, frames_of(protocol, Answer("Half", finish=ending))).reply()


@every_protocol
@pytest.mark.parametrize(
    ("kind", "status"),
    [("rate_limit_error", 429), ("overloaded_error", 529), ("invalid_prompt", 400), ("odd", 502)],
)
def test_an_error_frame_gets_the_status_it_would_have_had(protocol, kind, status):
    name, data = FORMATS[protocol.name].error_event("No.", kind)
    with pytest.raises(UpstreamRefusal, match="No") as raised:
        protocol.assembler().feed(frame(data, name))
    assert raised.value.status == status


@every_protocol
@pytest.mark.parametrize("wrap", [lambda body: body, lambda body: [body]])
def test_an_error_inside_a_200_is_raised(protocol, wrap):
    with pytest.raises(UpstreamRefusal, match="Slow down") as raised:
        protocol.read(wrap({"error": {"code": 429, "message": "Slow down"}}))
    assert raised.value.status == 429


def test_citations_are_collected():
    deltas = [{"type": "citations_delta", "citation": {"n": n}} for n in (1, 2)]
    body = block_stream({"type": "text", "text": "a", "citations": None}, deltas).body()
    assert body["content"] == [{"type": "text", "text": "a", "citations": [{"n": 1}, {"n": 2}]}]


def test_tool_input_may_be_cut_by_the_limit_but_not_be_malformed():
    block = {"type": "tool_use", "id": "t", "name": "f", "input": {}}
    deltas = [{"type": "input_json_delta", "partial_json": '{"a": '}]
    assert block_stream(block, deltas, "max_tokens").reply().finish == "length"
    body = block_stream(block, deltas, "max_tokens", incomplete=True).body()
    assert body["content"] == []
    assert body["incomplete_content"][0]["partial_json"] == '{"a": '
    malformed = block_stream(block, deltas, "tool_use")
    assert malformed.reply().tool_calls[0].arguments == '{"a": '
    with pytest.raises(UpstreamError):
        malformed.body()


def test_a_failed_response_raises_its_error():
    failed = {"status": "failed", "error": {"code": "context_length_exceeded", "message": "Long"}}
    with pytest.raises(UpstreamRefusal, match="Long") as raised:
        RESPONSES.assembler().feed(frame({"type": "response.failed", "response": failed}))
    assert raised.value.status == 400


def test_output_missing_from_the_last_event_is_taken_from_its_items():
    last = frame({"type": "response.completed", "response": {"id": "r", "output": []}})
    frames = [*frames_of(RESPONSES, Answer("Hello"))[:-1], last]
    assert assemble(RESPONSES, frames).reply().text == "Hello"


@every_protocol
def test_usage_is_read_from_a_stream_and_from_a_body(protocol):
    answer = Answer("a", cached_tokens=30)
    events = [data for _, data in FORMATS[protocol.name].events(answer, CALL) if data != "[DONE]"]
    assert protocol.usage(events) == protocol.usage([body_of(protocol, answer)])
    assert protocol.usage(events) == Usage(100, 20, 30)
    assert protocol.usage([{"usage": "none"}, 7]) == Usage()


@every_protocol
@pytest.mark.parametrize("odd", [True, 2**70, -1, "7"])
def test_an_impossible_token_count_reads_as_none(protocol, odd):
    assert protocol.usage([{"usage": {"prompt_tokens": odd, "input_tokens": odd}}]) == Usage()
