import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.support.provider import BEST_ANSWER, Answer, BreakOff, Hang, Raw, Refusal
from tests.support.waiting import until

QUESTION = [{"role": "user", "content": "Which is best?"}]


def answer_of(response):
    return response.raise_for_status().json()["choices"][0]["message"]["content"]


@pytest.mark.parametrize("schedule", ["adaptive", "full"])
def test_the_sdk_gets_the_best_of_three_with_its_own_usage(lav, provider, schedule):
    lav.set(schedule=schedule)
    with lav.openai() as client:
        completion = client.chat.completions.create(model="gen", messages=QUESTION)
    assert completion.choices[0].message.content == BEST_ANSWER
    assert completion.usage.total_tokens == 120
    assert [call.body["stream"] for call in provider.candidate_calls] == [True] * 3


def test_a_streaming_sdk_gets_only_the_winner(lav):
    with lav.openai() as client:
        stream = client.chat.completions.create(model="gen", messages=QUESTION, stream=True)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in stream) == BEST_ANSWER


@pytest.mark.parametrize(("candidates", "calls"), [(3, 12), (5, 24)])
def test_the_full_schedule_makes_the_published_calls(lav, provider, candidates, calls):
    lav.set(schedule="full", numCandidates=candidates)
    provider.candidates = [f"Answer quality={3 * n + 1}" for n in range(candidates)]
    run = lav.run(lav.chat())
    assert len(provider.verdict_calls) == run["verifier_calls"] == run["full_calls"] == calls
    assert run["verifier_usage"]["input"] == 100 * calls
    assert all(verdict["text"] and verdict["state"] == "scored" for verdict in run["verdicts"])


def test_choice_scoring_picks_by_one_token(lav, provider):
    lav.set(scoring="choice")
    assert answer_of(lav.chat()) == BEST_ANSWER
    assert {call.body["max_tokens"] for call in provider.verdict_calls} == {1}


def test_identical_candidates_are_selected_without_a_verdict(lav, provider):
    provider.candidates = ["The same."]
    run = lav.run(lav.chat())
    assert (run["outcome"], run["stop"], provider.verdict_calls) == ("selected", "identical", [])
    assert (run["full_calls"], run["explanation"]) == (0, "All candidates gave the same answer.")


def test_unknown_fields_reach_candidates_but_not_the_verifier(lav, provider):
    lav.chat(top_k=7, novel={"a": [1]}, stop=["x"], n=1).raise_for_status()
    for call in provider.candidate_calls:
        assert (call.body["top_k"], call.body["novel"]) == (7, {"a": [1]})
        assert "n" not in call.body
    for call in provider.verdict_calls:
        assert not {"top_k", "novel", "stop", "stream_options"} & call.body.keys()


def test_harness_logs_are_sent_once_and_never_stored(lav, provider):
    run = lav.run(lav.chat(dsh_session_log={"cwd": "/private/place"}, api_key="sk-in-the-body"))
    assert sum("dsh_session_log" in call.body for call in provider.calls) == 1
    assert "/private/place" not in str(run)
    assert "sk-in-the-body" not in str(run)


def test_an_idempotency_key_would_make_candidates_equal_so_it_is_dropped(lav, provider):
    lav.chat(headers={"Idempotency-Key": "once"}).raise_for_status()
    assert not any("idempotency-key" in call.headers for call in provider.calls)


def test_failed_candidates_do_not_compete(lav, provider):
    lav.set(numCandidates=4)
    provider.candidates = [
        BreakOff("Cut quality=20"),
        Refusal(500),
        "Ok quality=9",
        "Bad quality=2",
    ]
    response = lav.chat()
    assert answer_of(response) == "Ok quality=9"
    assert sorted(c["state"] for c in lav.run(response)["candidates"]).count("failed") == 2
    assert len(provider.candidate_calls) == 4


def test_a_lone_survivor_is_returned_as_a_fallback(lav, provider):
    provider.candidates = [Refusal(500, "Out of order."), "Alive", Refusal(500, "Out of order.")]
    response = lav.chat()
    run = lav.run(response)
    assert answer_of(response) == "Alive"
    assert (run["outcome"], run["reason"]) == ("fallback", "one_survivor")
    assert "Out of order." in run["error"]


@pytest.mark.parametrize("stream", [False, True])
def test_an_error_of_every_candidate_reaches_the_sdk_as_itself(lav, provider, stream):
    provider.candidates = [Refusal(429, "Slow down.", {"Retry-After": "7"})]
    with lav.openai() as client, pytest.raises(openai.RateLimitError) as raised:
        client.chat.completions.create(model="gen", messages=QUESTION, stream=stream)
    assert raised.value.body["message"] == "Slow down."
    assert raised.value.response.headers["retry-after"] == "7"
    assert lav.run(raised.value.response)["outcome"] == "failed"


def test_at_the_deadline_the_finished_candidates_are_judged(lav, provider):
    lav.set(deadlineSeconds=3)
    provider.candidates = ["Poor quality=3", Answer("Fine quality=15", delay=0.1), Hang()]
    response = lav.chat()
    run = lav.run(response)
    assert answer_of(response) == "Fine quality=15"
    assert run["outcome"] == "selected"
    assert run["candidates"][2]["failure"]["message"] == "It was not complete by the deadline."
    until(lambda: not provider.open_calls)


def test_past_the_deadline_the_first_to_finish_is_returned(lav, provider):
    lav.set(deadlineSeconds=1)
    provider.candidates = [Hang(), Answer("Late", delay=1.5), Hang()]
    response = lav.chat()
    assert answer_of(response) == "Late"
    assert lav.run(response)["reason"] == "deadline"


def test_a_stream_starts_before_the_result_and_is_kept_alive(lav, provider):
    hold = threading.Event()
    provider.candidates = [Answer("Slow but steady", hold=hold)]
    body = {"model": "gen", "messages": QUESTION, "stream": True}
    with lav.http.stream("POST", "/v1/chat/completions", json=body) as response:
        lines = filter(None, response.iter_lines())
        assert [next(lines)[0], next(lines)[0]] == [":", ":"]
        assert lav.run(response)["outcome"] == "running"
        hold.set()
        assert list(lines)[-1] == "data: [DONE]"


def test_a_provider_that_refuses_stream_options_still_competes(lav, provider):
    def script(call):
        if "stream_options" in call.body:
            return Refusal(422, "Extra inputs are not permitted: stream_options")
        return f"Answer quality={call.number + 1}"

    provider.candidates = script
    assert lav.run(lav.chat())["outcome"] == "selected"


def test_a_model_that_cannot_stream_is_asked_as_the_client_asked(lav, provider):
    refusal = Refusal(400, "Your organization must be verified to stream this model.")
    provider.candidates = lambda call: refusal if call.body.get("stream") else "Whole"
    response = lav.chat()
    run = lav.run(response)
    assert answer_of(response) == "Whole"
    assert (run["outcome"], run["reason"]) == ("passthrough", "cannot_stream")


def test_a_page_in_place_of_an_api_says_to_check_the_url(lav, provider):
    provider.candidates = [Raw([b"<html>Welcome</html>"], "text/html")]
    response = lav.chat()
    assert response.status_code == 502
    assert "Check the route's URL" in response.json()["error"]["message"]


def test_requests_at_once_each_get_their_own_winner(lav, provider):
    def script(call):
        return f"{call.body['messages'][0]['content']} quality={call.number % 20 + 1}"

    provider.candidates = script
    prompts = [f"prompt-{n}" for n in range(20)]
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda prompt: answer_of(lav.chat(prompt)), prompts))
    assert [answer.split()[0] for answer in answers] == prompts
