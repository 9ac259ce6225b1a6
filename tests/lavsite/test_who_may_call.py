"""Every route against every kind of caller. A new route fails here until it is listed."""

import json

import pytest

from lavsite.mcp.app import TOOLS
from tests.lavsite.callers import call_tool, handshake, log_in, make_key, stranger
from tests.lavsite.places import STATIC, TOKEN, http_paths, socket_paths

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")

FOR_ANYONE = ["/healthz", "/login/", "/language/", STATIC]
#: With the methods that a client key may use.
FOR_KEYS = {
    "/v1/chat/completions": "POST",
    "/r/upstream/v1/chat/completions": "POST",
    "/v1/messages": "POST",
    "/v1/v1/messages/": "POST",
    "/v1/responses": "POST",
    "/v1/messages/count_tokens": "POST",
    "/v1/responses/input_tokens": "POST",
    "/v1/models": "GET",
    "/v1/models/gen": "GET",
    "/api/openapi.json": "GET",
    "/api/select": "POST",
    "/api/progress": "POST",
    "/api/echo-judge": "POST",
    "/api/runs/1/pick": "POST",
    "/api/sessions/1": "GET PUT DELETE",
    "/mcp": "GET POST DELETE",
}
FOR_ADMINISTRATORS = [
    "/v1/embeddings",
    "/v1/files",
    "/v1/files/1/content",
    "/v1/responses/1",
    "/v1/responses/1/input_items",
    "/v1/chat/completions/1",
    "/v1/conversations/1",
    "/v1/messages/batches",
    "/r/upstream/v1/files",
    "/",
    "/api/live",
    "/api/runs",
    "/api/runs/1",
    "/api/settings",
    "/api/status",
    "/eval/",
    "/eval/1/",
    "/eval/1/apply/",
    "/eval/1/delete/",
    "/eval/1/results.json",
    "/eval/1/resume/",
    "/eval/1/rows.csv",
    "/eval/1/stop/",
    "/eval/columns/",
    "/eval/start/",
    "/insights/",
    "/insights/review/",
    "/judge/",
    "/judge/columns/",
    "/judge/files/",
    "/judge/files/1/",
    "/judge/files/1/delete/",
    "/judge/files/1/results.1",
    "/judge/files/1/resume/",
    "/judge/preparation/",
    "/judge/rank/",
    "/judge/redo/",
    "/judge/runs/1/redos/",
    "/judge/runs/1/retry/",
    "/judge/start/",
    "/logout/",
    "/metrics",
    "/no-such-page/",
    "/playground/chat/",
    "/playground/connect/",
    "/playground/deleted/",
    "/playground/judge/",
    "/runs/",
    "/runs/1/",
    "/runs/1/diff/",
    "/runs/1/instructions/",
    "/runs/1/pair/1/1/",
    "/runs/1/pick/",
    "/runs/1/rejudge/",
    "/runs/1/retry/",
    "/runs/1/stop/",
    "/runs/1/turns/1-1/",
    "/runs/1/turns/1/",
    "/runs/1/turns/1/images/1/",
    "/runs/delete/",
    "/runs/export/",
    "/sessions/",
    "/sessions/1/",
    "/sessions/export",
    "/sessions/progress",
    "/settings/",
    "/settings/cards/1/",
    "/settings/keys/",
    "/settings/keys/1/budget/",
    "/settings/keys/1/revoke/",
    "/settings/local/",
    "/settings/models/",
    "/settings/new-key/",
    "/settings/new-route/",
    "/settings/revision/",
    "/settings/routes/",
    "/settings/routes/1/",
    "/settings/routes/1/default/",
    "/settings/routes/1/delete/",
    "/settings/routes/1/test/",
    "/settings/session/",
    "/settings/troubles/",
]
SOCKETS = ["/ws/runs", "/ws/status"]
TOOLS_FOR_KEYS = ["lav_session", "lav_select", "echo_judge"]
TOOLS_FOR_ADMINISTRATORS = ["lav_status", "lav_set"]


def test_every_route_is_listed():
    assert set(http_paths()) - {*FOR_ANYONE, *FOR_KEYS, *FOR_ADMINISTRATORS} == set()
    assert set(socket_paths()) == set(SOCKETS)
    assert set(TOOLS) == {*TOOLS_FOR_KEYS, *TOOLS_FOR_ADMINISTRATORS}


@pytest.fixture
def callers(locked):
    """The headers that each sends."""
    with stranger(locked) as browser:
        log_in(browser, TOKEN)
        login = browser.cookies["lav_login"]
    revoked = make_key(locked, revoked=True)
    return {
        "nobody": {},
        "revoked key": {"X-API-Key": revoked.secret},
        "key": {"Authorization": f"Bearer {make_key(locked).secret}"},
        "token": {"X-LAV-Token": TOKEN},
        "login": {"Cookie": f"lav_login={login}"},
    }


def refusal_of(client, method, path, headers):
    """401 or 403 where the guard turns the request away, else None."""
    with client.stream(method, path, headers=headers) as response:
        if response.headers.get("location", "").startswith("/login/?next="):
            return 401
        # Django's own 403, for a form without its CSRF token, is a page.
        is_page = "text/html" in response.headers.get("content-type", "")
        return response.status_code if response.status_code in (401, 403) and not is_page else None


def test_each_caller_reaches_exactly_its_routes(locked, callers):
    with stranger(locked) as client:
        for path in (*FOR_ANYONE, *FOR_KEYS, *FOR_ADMINISTRATORS):
            for method in METHODS:
                for_keys = method in FOR_KEYS.get(path, "")
                expected = {"nobody": 401, "revoked key": 401, "key": None if for_keys else 403}
                for name, headers in callers.items():
                    refusal = None if path in FOR_ANYONE else expected.get(name)
                    if refusal or for_keys or method == "GET":
                        got = refusal_of(client, method, path, headers)
                        assert got == refusal, (name, method, path)


def test_only_administrators_open_a_websocket(locked, callers):
    for path in SOCKETS:
        statuses = {name: handshake(locked, path, headers) for name, headers in callers.items()}
        assert statuses == dict.fromkeys(callers, 403) | {"token": 101, "login": 101}


def test_a_key_sees_and_calls_only_its_tools(locked, callers):
    with stranger(locked, headers=callers["key"]) as client:
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        accept = {"Accept": "application/json, text/event-stream"}
        listing = client.post("/mcp", json=request, headers=accept).text
        tools = json.loads(listing.partition("data:")[2])["result"]["tools"]
        assert {tool["name"] for tool in tools} == set(TOOLS_FOR_KEYS)
        for name in TOOLS:
            refused = "may not use this tool" in call_tool(client, name, {"enabled": False}).text
            assert refused == (name in TOOLS_FOR_ADMINISTRATORS), name
    assert locked.status()["config"]["enabled"]
