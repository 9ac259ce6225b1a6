import json

import pytest
from asgiref.sync import sync_to_async

from tests.services.live.runs import ended
from tests.support.server import UPSTREAM_KEY
from verifier.core.failure import Failure


async def started(runtime, client, path, form):
    return await ended(runtime, (await client.post(f"/playground/{path}/", form)).json()["run"])


async def test_a_chat_sends_the_earlier_turns_that_history_holds(runtime, provider, async_client):
    earlier = await started(runtime, async_client, "chat", {"prompt": "Hi"})
    provider.reset()
    deleted = {"prompt": "A secret", "answer": "Kept", "run": "0123abc"}
    history = json.dumps([deleted, {"prompt": "Hi", "answer": "Hello", "run": earlier.id}])
    form = {"prompt": "A\r\nB", "history": history, "model": "other", "numCandidates": "2"}
    run = await started(runtime, async_client, "chat", form)

    assert (run.origin, run.outcome) == ("playground", "selected")
    assert [call.body["model"] for call in provider.candidate_calls] == ["other", "other"]
    assert provider.candidate_calls[0].body["messages"] == [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Hello"},
        {"role": "user", "content": "A\nB"},
    ]


async def test_pasted_candidates_are_only_judged(runtime, provider, async_client):
    form = {"question": "Which?", "candidate": ["a quality=2", "b quality=19"]}
    assert (await started(runtime, async_client, "judge", form)).winner == 1
    assert not provider.candidate_calls


@pytest.mark.parametrize(
    ("path", "form", "words"),
    [
        ("chat", {"prompt": " \n"}, "Write a message"),
        ("chat", {"prompt": "Hi", "numCandidates": "17"}, "16"),
        ("chat", {"prompt": "Hi", "history": "[1]"}, "Expected"),
        ("judge", {"candidate": ["a", "b"]}, "Write the question"),
        ("judge", {"question": "Q", "candidate": ["a", " "]}, "Candidate 2 is empty"),
        ("judge", {"question": "Q", "candidate": ["a"] * 17}, "candidates"),
    ],
)
async def test_bad_input_is_named(runtime, provider, async_client, path, form, words):
    response = await async_client.post(f"/playground/{path}/", form, headers={"HX-Request": "true"})
    assert response.status_code == 400 and words in response.text
    assert not provider.calls


async def test_snippets_name_the_route_and_never_its_key(runtime, async_client):
    html = (await async_client.get("/")).text
    assert "http://testserver/r/upstream/v1" in html and UPSTREAM_KEY not in html
    assert "/r/local/v1" in (await async_client.get("/playground/connect/?route=local")).text


async def test_the_strip_says_why_requests_pass_through(runtime, provider, async_client):
    await started(runtime, async_client, "chat", {"prompt": "Hi"})
    await sync_to_async(runtime.config.save_settings)({"dailyTokenBudget": 5, "enabled": False})
    for _ in range(3):
        config = runtime.config.current
        runtime.engine.breaker.failed(
            config.routes.target(), Failure("upstream_error", "It answered 401."), config.settings
        )
    html = (await async_client.get("/")).text
    for words in ("budget is spent", "switched off", "gen@upstream kept failing"):
        assert words in html
