import threading

import pytest

from tests.support.provider import Answer, BreakOff, Raw, Refusal
from tests.support.waiting import until


@pytest.mark.parametrize(
    ("settings", "body", "reason"),
    [
        ({"enabled": False}, {}, "disabled"),
        ({"numCandidates": 0}, {}, "one_candidate"),
        ({"numCandidates": 1}, {}, "one_candidate"),
        ({}, {"temperature": 0}, "temperature_zero"),
        ({}, {"n": 2}, "several_choices"),
    ],
)
def test_it_makes_one_call_and_records_why_but_no_content(lav, provider, settings, body, reason):
    lav.set(**settings)
    response = lav.chat("A private question", **body)
    run = lav.run(response)
    assert [call.raw for call in provider.calls] == [response.request.content]
    assert (run["outcome"], run["reason"]) == ("passthrough", reason)
    assert run["answer_usage"] == {"input": 100, "output": 20, "cached": 0, "cache_write": 0}
    assert "private" not in str(run)


def test_bytes_are_relayed_unchanged(lav, provider):
    lav.set(enabled=False)
    chunks = [b": hello\r\n\r\n", b'data: {"odd":  "\xe4\xbd', b'\xa0"}\n\n', b"data: [DONE]\n\n"]
    provider.candidates = [Raw(chunks)]
    assert lav.chat(stream=True).content == b"".join(chunks)


def test_bytes_are_relayed_before_the_answer_ends(lav, provider):
    lav.set(enabled=False)
    hold = threading.Event()
    provider.candidates = [Answer("Early late", hold=hold)]
    body = {
        "messages": [{"role": "user", "content": "Hi"}],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    with lav.http.stream("POST", "/v1/chat/completions", json=body) as response:
        lines = response.iter_lines()
        assert any("Early" in line for line in lines)
        hold.set()
        assert any("late" in line for line in list(lines))
    assert lav.run(response)["answer_usage"]["output"] == 20


def test_the_header_outranks_temperature_zero_and_the_session(lav, provider):
    lav.http.put("/api/sessions/ranked", json={"numCandidates": 2}).raise_for_status()
    lav.chat(temperature=0, headers={"X-LAV-Candidates": "4", "X-LAV-Session": "ranked"})
    assert len(provider.candidate_calls) == 4


def test_a_session_override_applies_to_that_session_alone(lav):
    lav.http.put("/api/sessions/quiet", json={"enabled": False}).raise_for_status()
    assert lav.run(lav.chat(headers={"X-LAV-Session": "quiet"}))["reason"] == "session_disabled"
    assert lav.run(lav.chat(headers={"X-LAV-Session": "other"}))["outcome"] == "selected"


def test_a_spent_budget_passes_through(start_lav):
    lav = start_lav()
    lav.set(dailyTokenBudget=200)
    assert lav.run(lav.chat())["outcome"] == "selected"
    assert lav.status()["budget"]["spent"]
    until(lambda: lav.run(lav.chat())["reason"] == "budget_spent")
    lav.set(dailyTokenBudget=0)
    assert lav.run(lav.chat())["outcome"] == "selected"


@pytest.mark.parametrize(
    ("request_parts", "field"),
    [
        ({"content": b"{"}, "body"),
        ({"content": b"[]"}, "body"),
        ({"content": b"\xff"}, "body"),
        ({"content": b'{"messages":' + b"[" * 100_000}, "body"),
        ({"content": b'{"messages":' + b"[" * 200 + b"]" * 200 + b"}"}, "body"),
        ({"json": {"model": "gen"}}, "messages"),
        ({"json": {"model": 3, "messages": [{}]}}, "model"),
        ({"json": {"messages": ["Hi"]}}, "messages[0]"),
        ({"json": {"messages": [{}]}, "headers": {"X-LAV-Candidates": "17"}}, "X-LAV-Candidates"),
        ({"json": {"messages": [{}]}, "headers": {"X-LAV-Candidates": "nan"}}, "X-LAV-Candidates"),
    ],
)
def test_bad_input_names_its_field_and_costs_nothing(lav, provider, request_parts, field):
    response = lav.http.post("/v1/chat/completions", **request_parts)
    assert response.status_code == 400
    assert response.json()["error"]["param"] == field
    assert provider.calls == []


def test_half_an_emoji_in_a_tool_result_is_no_error(lav, provider):
    body = rb'{"model": "gen", "messages": [{"role": "user", "content": "cut \ud83d here"}]}'
    run = lav.run(lav.http.post("/v1/chat/completions", content=body))
    assert run["conversation"]["turns"][0]["text"] == "cut \ufffd here"
    assert {call.prompt for call in provider.candidate_calls} == {"cut \ufffd here"}


@pytest.mark.parametrize("refused", [False, True])
def test_a_request_that_cannot_stream_keeps_no_content(start_lav, provider, refused):
    lav = start_lav()
    direct = Refusal(400, "Not allowed: a private question") if refused else "A private answer"
    no_stream = Refusal(400, "Cannot stream a private question")
    provider.candidates = lambda call: no_stream if call.streamed else direct
    response = lav.chat("A private question")
    run = lav.run(response)
    assert "private" in response.text
    assert (run["reason"], run["has_content"]) == ("cannot_stream", False)
    assert "private" not in f"{run} {lav.status()} {lav.log}"


def test_an_error_that_quotes_the_request_is_not_kept(lav, provider):
    lav.set(enabled=False)
    provider.candidates = [Refusal(400, "Not allowed: a private question")]
    run = lav.run(lav.chat("A private question"))
    assert (run["outcome"], "400" in run["error"]) == ("failed", True)
    assert "private" not in str(run)


@pytest.mark.parametrize("answer", [Answer("Four_and_twelve_"), BreakOff("Four_and_twelve_")])
def test_a_stream_that_reports_no_tokens_is_estimated(lav, provider, answer):
    lav.set(enabled=False)
    provider.candidates = [answer]
    usage = lav.run(lav.chat("word" * 500, stream=True))["answer_usage"]
    assert (usage["input"], usage["output"]) == (pytest.approx(500, rel=0.05), 4)
