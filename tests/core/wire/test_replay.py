import pytest

from tests.core.wire.streams import REQUEST, every_protocol, frame, frames_of, payloads
from tests.support.provider import Answer
from verifier.core.errors import InvalidRequest, UpstreamError
from verifier.core.wire.protocols import CHAT, MESSAGES, RESPONSES
from verifier.core.wire.refusals import refusal

ANSWER = Answer("Two words", "Hm", [("f", {"a": 1})])


@every_protocol
def test_the_winner_is_replayed_byte_for_byte(protocol):
    frames = frames_of(protocol, ANSWER)
    assert protocol.replayer(REQUEST).replay(frames) == b"".join(f.encode() for f in frames)


def test_a_client_that_did_not_ask_for_usage_gets_no_chunk_without_choices():
    *chunks, end = payloads(CHAT.replayer({}).replay(frames_of(CHAT, ANSWER)))
    assert all(chunk["choices"] for chunk in chunks)
    assert (chunks[-1]["choices"][0]["finish_reason"], end) == ("tool_calls", "[DONE]")


def test_a_missing_done_is_supplied():
    assert payloads(CHAT.replayer({}).replay(frames_of(CHAT, ANSWER)[:-1]))[-1] == "[DONE]"


def test_a_chat_failure_shows_to_clients_that_skip_error_frames():
    error, last, _ = payloads(CHAT.replayer({}).fail(UpstreamError("Gone.")))
    assert error["error"]["message"] == "Gone."
    assert last["choices"][0]["finish_reason"] == "error"


def test_an_unstored_response_is_kept_alive_with_events_under_one_id():
    replayer = RESPONSES.replayer({"store": False})
    stream = replayer.keep_alive() + replayer.keep_alive()
    events = payloads(stream + replayer.replay(frames_of(RESPONSES, ANSWER)))
    kinds = [event["type"] for event in events]
    assert kinds[:2] == ["response.created", "response.in_progress"]
    assert kinds.count("response.created") == 1
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    assert len({event["response"]["id"] for event in events if "response" in event}) == 1


def test_a_stored_response_keeps_the_id_that_the_provider_knows():
    replayer = RESPONSES.replayer({})
    events = payloads(replayer.keep_alive() + replayer.replay(frames_of(RESPONSES, ANSWER)))
    assert {event["response"]["id"] for event in events if "response" in event} == {"resp_7"}


@every_protocol
def test_a_failure_keeps_the_providers_code(protocol):
    error = refusal({"code": "context_length_exceeded", "message": "Too long"})
    assert b'"code":"context_length_exceeded"' in protocol.replayer({}).fail(error)


@pytest.mark.parametrize("protocol", [CHAT, MESSAGES])
def test_an_error_body_names_the_field(protocol):
    error = protocol.error_body(InvalidRequest({"model": "Must be a string."}))["error"]
    assert (error["type"], error["message"]) == (
        "invalid_request_error",
        "model: Must be a string.",
    )


def test_indexes_that_a_server_left_out_are_supplied():
    complete = payloads(RESPONSES.replayer({}).replay(frames_of(RESPONSES, ANSWER)))
    left_out = ("output_index", "content_index", "sequence_number")
    bare = [frame({k: e[k] for k in e if k not in left_out}, e["type"]) for e in complete]
    assert payloads(RESPONSES.replayer({}).replay(bare)) == complete
