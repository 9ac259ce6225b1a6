"""X-LAV-Settings in, and X-LAV-Outcome out."""

import json
import threading

import pytest

from tests.support.provider import Answer, Refusal


def sending(**settings):
    return {"X-LAV-Settings": json.dumps(settings, ensure_ascii=False).encode()}


def test_settings_in_the_header_outrank_the_sessions_for_one_request(lav, provider):
    session = {"X-LAV-Session": "with-header"}
    lav.http.put("/api/sessions/with-header", json={"numCandidates": 4, "seed": 7})
    run = lav.run(
        lav.chat(headers=session | sending(numCandidates=2, criteria="要简洁", seed=None))
    )
    assert (len(run["candidates"]), run["settings"]["seed"]) == (2, 7)
    assert all("要简洁" in call.prompt for call in provider.calls if call.is_verdict)
    assert not any("x-lav-settings" in call.headers for call in provider.calls)
    assert len(lav.run(lav.chat(headers=session))["candidates"]) == 4


@pytest.mark.parametrize(
    ("header", "named"),
    [
        ("criteria=code", "X-LAV-Settings: Must be a JSON object"),
        ('{"repeats": 99}', "X-LAV-Settings.repeats: Must be"),
        ('{"storeContent": true}', "X-LAV-Settings.storeContent"),
        ('{"checkUrl": "http://127.0.0.1:1/"}', "X-LAV-Settings.checkUrl"),
        ('{"verifierProvider": "unknown"}', "X-LAV-Settings.verifierProvider"),
    ],
)
def test_a_bad_header_is_refused_before_anything_is_spent(lav, provider, header, named):
    response = lav.chat(headers={"X-LAV-Settings": header})
    assert response.status_code == 400 and named in response.json()["error"]["message"]
    assert not provider.calls


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({}, "selected"),
        ({"temperature": 0}, "passthrough; reason=temperature_zero"),
        ({"temperature": 0, "stream": True}, "passthrough; reason=temperature_zero"),
        ({"temperature": 0, "headers": sending(numCandidates=3)}, "selected"),
        ({"headers": sending(enabled=False)}, "passthrough; reason=disabled"),
    ],
)
def test_the_response_says_what_happened(lav, options, outcome):
    assert lav.chat(**options).headers["x-lav-outcome"] == outcome


def test_a_failure_and_a_fallback_are_told_apart(lav, provider):
    provider.verifier = lambda call: Refusal(400)
    assert lav.chat().headers["x-lav-outcome"] == "fallback; reason=no_verdict"
    provider.candidates = [Refusal(400)]
    assert lav.chat().headers["x-lav-outcome"] == "failed"


def test_a_stream_that_starts_before_the_verdict_claims_no_outcome(lav, provider):
    release = threading.Event()
    provider.candidates = [Answer("Held back. quality=9", hold=release)]
    body = {"model": "gen", "messages": [{"role": "user", "content": "Go"}], "stream": True}
    with lav.http.stream("POST", "/v1/chat/completions", json=body) as response:
        release.set()
        assert "x-lav-run" in response.headers and "x-lav-outcome" not in response.headers
