"""In shadow mode the client is answered as if LAV were not there."""

import threading

import pytest

from tests.gateway.sdks import CHAT, PROMPT, both_ways, every_sdk
from tests.support.provider import BEST_ANSWER, Answer, Hang, Refusal
from tests.support.waiting import until

FIRST = "The first answer. quality=4"


@pytest.fixture(autouse=True)
def _shadow(lav, provider):
    lav.set(sampling="shadow", shadowPercent=100)
    provider.candidates = [FIRST, BEST_ANSWER, "Weak. quality=2"]


def ended(lav, run):
    until(lambda: lav.run(run)["outcome"] != "running")
    return lav.run(run)


@every_sdk
@both_ways
def test_the_tournament_is_held_after_the_client_has_left(lav, provider, sdk, streamed):
    hold = threading.Event()
    provider.candidates = [FIRST, Answer(BEST_ANSWER, hold=hold), "Weak. quality=2"]
    got = sdk.ask(lav.url, streamed)
    hold.set()
    run = ended(lav, got.run)
    texts = [candidate["text"] for candidate in run["candidates"]]
    assert (got.text, texts[0], texts[run["winner"]]) == (FIRST, FIRST, BEST_ANSWER)
    assert (run["outcome"], run["shadow"], run["title"]) == ("selected", True, PROMPT)
    assert (len(provider.candidate_calls), run["answer_usage"]["output"]) == (3, 60)


def test_the_first_answer_streams_and_nothing_else_starts_meanwhile(lav, provider):
    hold = threading.Event()
    provider.candidates = [Answer(FIRST, hold=hold), BEST_ANSWER]
    with lav.http.stream("POST", CHAT.path, json=CHAT.body(stream=True)) as response:
        lines = response.iter_lines()
        assert any('"The"' in line for line in lines)
        assert len(provider.calls) == 1
        hold.set()
        assert "data: [DONE]" in list(lines)
    assert response.headers["x-lav-outcome"] == "passthrough; reason=shadow"
    assert ended(lav, response)["shadow"]


@pytest.mark.parametrize(
    ("percent", "fields", "reason"),
    [(0, {}, "shadow"), (100, {"n": 2}, "several_choices")],
)
def test_other_requests_only_pass_through(lav, provider, percent, fields, reason):
    lav.set(shadowPercent=percent)
    run = ended(lav, lav.chat(**fields))
    assert (run["outcome"], run["reason"], run["has_content"]) == ("passthrough", reason, False)
    assert len(provider.calls) == 1


def test_an_error_reaches_the_client_and_is_not_shadowed(lav, provider):
    provider.candidates = [Refusal(429), Hang()]
    response = lav.chat()
    assert (response.status_code, ended(lav, response)["outcome"]) == (429, "failed")
    assert len(provider.calls) == 1
