import json
from itertools import takewhile

import pytest

from tests.core.wire.streams import body_of, every_protocol
from tests.support.provider import Answer
from verifier.core.wire.protocols import CHAT, MESSAGES, RESPONSES
from verifier.core.wire.question import Feature, Part, Question
from verifier.core.wire.reply import Token

IMAGE = "data:image/png;base64,QUJD"
SCHEMA = {"type": "object"}
FULL = Question(
    system="Judge.",
    parts=(Part("Look:"), Part(image=IMAGE, cache=True), Part("Which?")),
    max_tokens=50,
    effort="low",
    temperature=0,
    logprobs=True,
    prefill="Better: ",
    schema=SCHEMA,
)


def test_a_question_lists_the_features_it_uses():
    assert FULL.features == set(takewhile(lambda feature: feature != Feature.STREAM, Feature))
    assert Question(parts=(Part("Hi"),), max_tokens=5).features == {Feature.MAX_TOKENS}


@every_protocol
def test_a_question_reads_back_as_it_was_asked(protocol):
    body = protocol.question_body(FULL, "m", set())
    protocol.check(body)
    conversation = protocol.conversation(body)
    assert (conversation.system, conversation.task) == ("Judge.", "Look:\n\nWhich?")
    assert conversation.turns[0].images == (IMAGE,)


@pytest.mark.parametrize(
    ("protocol", "fields"),
    [
        (CHAT, {"model", "messages", "max_completion_tokens"}),
        (MESSAGES, {"model", "messages", "system", "max_tokens"}),
        (RESPONSES, {"model", "input", "instructions", "max_output_tokens", "store"}),
    ],
)
def test_refused_features_leave_no_trace(protocol, fields):
    body = protocol.question_body(FULL, "m", set(Feature))
    assert set(body) == fields
    assert not any(trace in json.dumps(body) for trace in ("QUJD", "cache_control", "Better"))


def test_a_chat_prefill_is_continued_rather_than_answered():
    body = CHAT.question_body(FULL, "m", set())
    assert body["messages"][-1] == {"role": "assistant", "content": "Better: "}
    assert (body["continue_final_message"], body["add_generation_prompt"]) == (True, False)


def test_messages_marks_the_shared_prefix_and_trims_the_prefill():
    body = MESSAGES.question_body(FULL, "m", set())
    question, prefill = body["messages"]
    assert ["cache_control" in block for block in question["content"]] == [False, True, False]
    assert prefill["content"] == "Better:"
    assert body["output_config"] == {
        "effort": "low",
        "format": {"type": "json_schema", "schema": SCHEMA},
    }


@pytest.mark.parametrize(
    ("protocol", "field", "value"),
    [
        (CHAT, "reasoning_effort", "none"),
        (MESSAGES, "thinking", {"type": "disabled"}),
        (RESPONSES, "reasoning", {"effort": "none"}),
    ],
)
def test_effort_none_turns_thinking_off(protocol, field, value):
    question = Question(parts=(Part("Hi"),), max_tokens=1, effort="none")
    assert protocol.question_body(question, "m", set())[field] == value


@pytest.mark.parametrize("protocol", [CHAT, RESPONSES])
def test_logprobs_become_tokens(protocol):
    body = body_of(protocol, Answer("A", logprobs=[("A", {"A": -0.1, "B": -2.0})]))
    assert protocol.read(body).tokens == (Token("A", (("A", -0.1), ("B", -2.0))),)


@pytest.mark.parametrize("protocol", [CHAT, MESSAGES])
@pytest.mark.parametrize("text", ["Better: A", "A"])
def test_an_echoed_prefill_is_left_out(protocol, text):
    assert protocol.read(body_of(protocol, Answer(text)), "Better: ").text == "A"
