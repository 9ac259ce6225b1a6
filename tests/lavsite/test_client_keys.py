import json
from contextlib import ExitStack

import anthropic
import openai
import pytest

from tests.lavsite.callers import answer_of, call_tool, make_key, post_form, stranger
from tests.lavsite.places import TOKEN
from tests.storage.history.stored import bytes_on_disk
from tests.support.provider import BEST_ANSWER, Answer, Raw
from tests.support.waiting import until

CHAT = "/v1/chat/completions"
QUESTION = {"model": "gen", "messages": [{"role": "user", "content": "Which?"}], "max_tokens": 99}
SELECTION = {"prompt": "Which?", "candidates": ["One. quality=3", "Two. quality=18"]}


@pytest.fixture
def app(locked):
    """Makes a key, and gives a client that sends it."""
    with ExitStack() as stack:

        def make(**budgets):
            key = make_key(locked, **budgets)
            headers = {"Authorization": f"Bearer {key.secret}"}
            client = stack.enter_context(stranger(locked, headers=headers))
            client.key = key
            return client

        yield make


def test_the_sdks_send_a_key_and_it_goes_no_further(locked, provider):
    name, secret = make_key(locked)
    completion = locked.openai(api_key=secret).chat.completions.create(**QUESTION)
    message = anthropic.Anthropic(base_url=locked.url, api_key=secret).messages.create(**QUESTION)
    locked.openai(api_key=secret).models.list()

    assert completion.choices[0].message.content == message.content[0].text == BEST_ANSWER
    assert secret not in json.dumps([call.headers for call in provider.calls])
    runs = locked.http.get("/api/runs", params={"key": name}).json()["runs"]
    assert [run["client_key"] for run in runs] == [name, name]
    assert secret.encode() not in bytes_on_disk(locked.folder)
    assert secret not in locked.http.get("/settings/keys/").text


def test_in_lavs_own_header_a_key_leaves_the_api_key_for_the_provider(locked, provider):
    headers = {"X-LAV-Token": make_key(locked).secret, "Authorization": "Bearer sk-mine"}
    assert answer_of(locked.chat(headers=headers)) == BEST_ANSWER
    assert {call.key for call in provider.calls} == {"sk-mine"}


def test_a_key_beside_the_token_is_still_only_a_key(app):
    assert app().get("/api/runs", headers={"X-LAV-Token": TOKEN}).status_code == 403


def test_a_request_after_a_keys_on_the_same_connection_is_not_that_keys(locked):
    locked.chat(headers={"X-LAV-Token": make_key(locked).secret})
    assert locked.run(locked.chat())["client_key"] == ""


def test_the_command_makes_lists_and_revokes_keys_of_a_running_server(locked):
    added = locked.command("keys", "add", "from-cli", "--daily-tokens", "5000")
    assert (added.stdout.count("\n"), added.stderr) == (1, "")
    client = locked.openai(api_key=added.stdout.strip())
    client.chat.completions.create(**QUESTION, temperature=0)
    assert "exists" in locked.command("keys", "add", "from-cli").stderr

    locked.command("keys", "revoke", "from-cli")
    until(lambda: locked.http.get("/v1/models", headers={"X-LAV-Token": client.api_key}).is_error)
    with pytest.raises(openai.AuthenticationError, match="revoked"):
        client.chat.completions.create(**QUESTION)
    (row,) = [
        row for row in locked.command("keys", "list").stdout.splitlines() if "from-cli" in row
    ]
    assert all(cell in row for cell in ("revoked", "120 tokens", "5,000 tokens"))


def test_a_revoked_name_can_be_used_again_and_the_old_key_stays_dead(locked):
    name, old = make_key(locked, revoked=True, daily_tokens=7000)
    assert "7,000" in post_form(locked, "/settings/new-key/", name=name, daily_tokens="").text
    assert locked.chat(headers={"X-LAV-Token": old}).status_code == 401


@pytest.mark.parametrize("fields", [{"name": "Has/Slash"}, {"name": "ok", "daily_tokens": "-1"}])
def test_a_bad_name_or_budget_makes_no_key(locked, fields):
    assert post_form(locked, "/settings/new-key/", **fields).status_code == 400
    assert f'"{fields["name"]}"' not in locked.http.get("/settings/keys/").text


def test_without_a_token_making_a_key_says_so_and_it_still_stays_here(start_lav, provider):
    lav = start_lav(LAV_UPSTREAM_KEY="")
    added = lav.command("keys", "add", "early")
    assert "LAV_TOKEN" in added.stderr and "limit nobody yet" in lav.http.get("/settings/").text
    assert answer_of(lav.chat(headers={"X-API-Key": added.stdout.strip()})) == BEST_ANSWER
    assert {call.key for call in provider.calls} == {""}


def test_two_keys_do_not_share_a_session(locked, app):
    first, second, session = app(), app(), {"X-LAV-Session": "shared"}
    assert first.put("/api/sessions/shared", json={"enabled": False}).json()["id"] == "shared"
    runs = [locked.run(c.post(CHAT, json=QUESTION, headers=session)) for c in (first, second)]
    runs.append(locked.run(locked.chat(headers=session)))
    assert [run["outcome"] for run in runs] == ["passthrough", "selected", "selected"]
    assert second.get("/api/sessions/shared").json()["runs"] == 1

    stored = runs[0]["session"]
    assert locked.http.get(f"/api/sessions/{stored}").json()["enabled"] is False
    for refused in (
        second.get(f"/api/sessions/{stored}"),
        second.delete(f"/api/sessions/{stored}"),
        second.post(CHAT, json=QUESTION, headers={"X-LAV-Session": stored}),
        second.post("/api/select", json=SELECTION | {"session": stored}),
        second.post("/api/select", json={"sessions": [stored]}),
        second.post("/api/progress", json={"session": stored}),
    ):
        assert refused.status_code == 403
    assert "another client key" in call_tool(second, "lav_session", {"session": stored}).text


def test_a_tool_call_that_one_key_was_given_does_not_identify_another(app, provider):
    first, second, arguments = app(), app(), {"seed": 4242}
    provider.candidates = [Answer(tool_calls=[("lav_session", arguments)])]
    first.post(CHAT, json=QUESTION | {"temperature": 0}, headers={"X-LAV-Session": "agent"})
    assert "Nothing was changed" in call_tool(second, "lav_session", arguments).text
    call_tool(first, "lav_session", arguments)
    assert first.get("/api/sessions/agent").json()["overrides"] == arguments


def test_past_its_budget_a_key_gets_429_wherever_it_could_spend(locked, app, provider):
    limited = app(daily_tokens=100)
    assert answer_of(limited.post(CHAT, json=QUESTION)) == BEST_ANSWER
    paid = len(provider.calls)
    for path, body in (
        (CHAT, QUESTION),
        (CHAT, QUESTION | {"stream": True, "temperature": 0}),
        ("/v1/messages", QUESTION),
        ("/api/select", SELECTION),
        ("/api/progress", {"task": "Go", "steps": ["Went"]}),
        ("/api/echo-judge", {"user": "I am sad.", "candidates": ["Oh."]}),
    ):
        response = limited.post(path, json=body)
        assert response.status_code == 429 and int(response.headers["retry-after"]) <= 86_400
        assert "daily budget of 100 tokens" in response.json()["error"]["message"]
    assert "daily budget" in call_tool(limited, "lav_select", SELECTION).text
    assert len(provider.calls) == paid
    assert answer_of(app().post(CHAT, json=QUESTION)) == BEST_ANSWER

    post_form(locked, f"/settings/keys/{limited.key.name}/budget/", daily_tokens="")
    assert answer_of(limited.post(CHAT, json=QUESTION)) == BEST_ANSWER


def test_a_stream_that_reports_no_usage_counts_against_the_budget(app, provider):
    event = {"choices": [{"index": 0, "delta": {"content": "word " * 400}}]}
    provider.candidates = [Raw([f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n".encode()])]
    limited, body = app(daily_tokens=100), QUESTION | {"stream": True, "temperature": 0}
    assert [limited.post(CHAT, json=body).status_code for _ in range(2)] == [200, 429]


def test_a_budget_can_be_in_dollars(locked, app):
    locked.set(prices={"costly": {"input": 10_000, "output": 10_000}})
    limited, body = app(daily_dollars=1), QUESTION | {"model": "costly", "temperature": 0}
    assert limited.post(CHAT, json=body).is_success
    until(lambda: limited.post(CHAT, json=body).status_code == 429)
    assert "Budget spent" in locked.http.get("/settings/keys/").text
    locked.set(prices=None)


def test_a_key_gives_feedback_on_its_own_runs_only(locked, app):
    first, second = app(), app()
    run = first.post("/api/select", json=SELECTION).json()["run"]
    assert second.post(f"/api/runs/{run}/pick", json={"candidate": 1}).status_code == 403
    assert first.post(f"/api/runs/{run}/pick", json={"candidate": 0}).is_success
    assert locked.run(run)["user_pick"] == 0
