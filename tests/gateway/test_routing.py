import pytest

from tests.support.provider import BEST_ANSWER, Refusal, ScriptedProvider
from tests.support.server import UPSTREAM_KEY

CLIENT_KEY = "sk-the-clients-own"
AS_CLIENT = {"Authorization": f"Bearer {CLIENT_KEY}"}


def add_route(lav, **fields):
    lav.python(
        f"from verifier.core.routes.route import Route\n"
        f"config.save_route(Route(**{fields}), new=True)"
    )
    lav.set()


@pytest.fixture
def other(lav):
    """A second provider, on the route `other`, which has no key."""
    with ScriptedProvider() as provider:
        add_route(lav, name="other", url=provider.url, model="theirs")
        yield provider


def sent(provider):
    return {(call.body.get("model"), call.key) for call in provider.calls}


def test_a_routes_key_replaces_the_clients(lav, provider):
    lav.chat(headers=AS_CLIENT | {"x-api-key": CLIENT_KEY, "Cookie": "a=b"}).raise_for_status()
    assert sent(provider) == {("gen", UPSTREAM_KEY)}
    assert not any(CLIENT_KEY in str(c.headers) or "cookie" in c.headers for c in provider.calls)


def test_names_pick_routes(lav, provider, other):
    lav.chat(model="big@other", headers=AS_CLIENT).raise_for_status()
    assert (sent(other), provider.calls) == ({("big", CLIENT_KEY)}, [])

    other.reset()
    with lav.openai("/r/other/v1", CLIENT_KEY) as client:
        client.chat.completions.create(model="", messages=[{"role": "user", "content": "Hi"}])
    assert sent(other) == {("theirs", CLIENT_KEY)}

    lav.chat(model="claude@20250101").raise_for_status()
    assert sent(provider) == {("claude@20250101", UPSTREAM_KEY)}


def test_a_clients_key_goes_only_to_the_route_that_it_named(lav, provider, other):
    lav.set(verifierProvider="other", candidateModels=["gen", "mixed@other"])
    run = lav.run(lav.chat(headers=AS_CLIENT | {"X-Private": "also secret"}))
    assert sent(other) == {("theirs", ""), ("mixed", "")}
    assert not any("x-private" in call.headers for call in other.calls)
    assert [candidate["model"] for candidate in run["candidates"]] == ["gen", "mixed@other", "gen"]
    assert not any("mixed" in str(call.body["messages"]) for call in other.verdict_calls)


ACCOUNT = {"openai-project": "mine", "cf-aig-authorization": "Bearer gate", "api-key": CLIENT_KEY}


def test_verdicts_are_let_in_and_billed_as_the_clients_own_calls_are(lav, other):
    body = {"model": "gen", "messages": [{"role": "user", "content": "Which?"}]}
    lav.http.post(
        "/r/other/v1/chat/completions?api-version=7&beta=true",
        json=body,
        headers=ACCOUNT | {"idempotency-key": "once", "x-trace": "1"},
    ).raise_for_status()
    assert other.verdict_calls
    for call in other.verdict_calls:
        assert ACCOUNT.items() <= call.headers.items() and call.query == "api-version=7"
        assert not {"idempotency-key", "x-trace", "authorization"} & call.headers.keys()


def test_a_verifier_on_another_route_learns_nothing_of_the_clients_account(lav, other):
    lav.set(verifierProvider="other")
    lav.chat(headers=ACCOUNT).raise_for_status()
    assert other.verdict_calls
    assert not any(ACCOUNT.keys() & call.headers.keys() for call in other.calls)


def test_a_verifier_route_that_needs_a_key_is_named(lav, other):
    other.key = "sk-theirs"
    lav.set(verifierProvider="other")
    run = lav.run(lav.chat(headers=AS_CLIENT))
    assert run["outcome"] == "fallback"
    assert "“other” needs a key" in run["error"]


def test_a_verifier_route_that_speaks_only_messages_is_found_out(lav, other):
    other.protocols = ("messages",)
    lav.set(verifierProvider="other")
    assert lav.chat().json()["choices"][0]["message"]["content"] == BEST_ANSWER


def test_a_verifier_without_a_model_passes_through_and_says_so(lav, provider):
    add_route(lav, name="bare", url=provider.url)
    lav.set(verifierProvider="bare")
    run = lav.run(lav.chat())
    assert (run["outcome"], run["reason"]) == ("passthrough", "verifier_unavailable")
    assert "“bare”" in lav.status()["lastError"]


def test_a_route_that_serves_no_protocol_says_so(lav, provider):
    provider.protocols = ()
    response = lav.chat()
    assert response.status_code == 404
    assert "does not serve Chat Completions" in response.json()["error"]["message"]


@pytest.mark.parametrize("enabled", [True, False])
def test_a_key_that_the_provider_echoes_is_masked(lav, provider, enabled):
    lav.set(enabled=enabled)
    provider.candidates = [Refusal(401, f"Bad key {UPSTREAM_KEY}", {"X-Seen": UPSTREAM_KEY})]
    response = lav.chat()
    shown = [response.text, response.headers, lav.run(response), lav.status(), lav.log]
    assert response.status_code == 401
    assert UPSTREAM_KEY not in str(shown)


@pytest.mark.parametrize("refused", ["pass-through", "candidates", "verdicts"])
def test_each_of_a_clients_keys_that_the_provider_echoes_is_masked(lav, other, refused):
    keys = [CLIENT_KEY, f"{CLIENT_KEY}-second", "gateway-key-1", "access-secret-1"]
    headers = {
        "authorization": f"Bearer {keys[0]}",
        "x-api-key": keys[1],
        "helicone-auth": f"Bearer {keys[2]}",
        "cf-access-client-secret": keys[3],
        "openai-project": "proj_visible",
    }
    refusal = Refusal(403, f"Not for proj_visible: {' '.join(keys)}")
    lav.set(enabled=refused != "pass-through")
    setattr(other, "verifier" if refused == "verdicts" else "candidates", lambda call: refusal)
    response = lav.chat(model="gen@other", headers=headers)
    run = lav.run(response)
    # A pass-through stores none of the provider's words.
    shown = response.text if refused == "pass-through" else run["error"]
    assert "Not for proj_visible: [key] [key] [key] [key]" in shown
    assert not any(key in str([run, response.text, lav.status(), lav.log]) for key in keys)


def test_a_route_back_to_lav_is_refused(lav):
    add_route(lav, name="mirror", url=f"{lav.url}/v1")
    response = lav.chat(model="gen@mirror")
    assert (response.status_code, response.json()["error"]["code"]) == (508, "route_loop")


def test_models_lists_the_default_route_then_the_others(lav, other):
    with lav.openai() as client:
        names = [model.id for model in client.models.list()]
    assert names == ["model", "other-model", "gen", "theirs@other", "local"]


def test_other_calls_are_relayed_to_the_route_of_their_model(lav, other):
    response = lav.http.post("/v1/embeddings", json={"model": "small@other", "input": "Hi"})
    assert response.json()["data"]
    assert [(call.path, call.body["model"]) for call in other.calls] == [
        ("/v1/embeddings", "small")
    ]


def test_a_path_cannot_leave_the_providers_api(lav, provider):
    assert lav.http.get("/v1/%2e%2e/admin").status_code == 400
    assert provider.calls == []


def test_without_a_route_the_404_says_how_to_add_one(start_lav):
    lav = start_lav(LAV_UPSTREAM_URL="", LAV_UPSTREAM_KEY="", LAV_UPSTREAM_MODEL="")
    response = lav.chat(model="gpt-5")
    assert response.status_code == 404
    assert "LAV_UPSTREAM_URL" in response.json()["error"]["message"]
    assert [model["id"] for model in lav.http.get("/v1/models").json()["data"]] == ["local"]
    assert lav.http.get("/r/nowhere/v1/models").status_code == 404


def test_a_repeated_header_keeps_every_value(lav, provider):
    lav.chat(headers=[("anthropic-beta", "one"), ("anthropic-beta", "two")]).raise_for_status()
    assert {call.headers["anthropic-beta"] for call in provider.candidate_calls} == {"one,two"}


@pytest.mark.parametrize("verifier", ["", "other"])
def test_verdicts_keep_the_clients_privacy_fields_on_any_route(lav, provider, other, verifier):
    lav.set(verifierProvider=verifier)
    lav.chat(store=False, provider={"zdr": True, "sort": "price"})
    verdicts = provider.verdict_calls + other.verdict_calls
    sent = {(call.body["store"], str(call.body["provider"])) for call in verdicts}
    assert sent == {(False, "{'zdr': True}")}


def test_verdicts_keep_an_oauth_tokens_flag(lav, other):
    headers = AS_CLIENT | {"anthropic-beta": "oauth-2025-04-20,context-1m"}
    body = {"model": "gen@other", "messages": [{"role": "user", "content": "Hi"}]}
    lav.http.post("/v1/messages", json=body, headers=headers)
    assert {call.headers["anthropic-beta"] for call in other.verdict_calls} == {"oauth-2025-04-20"}
