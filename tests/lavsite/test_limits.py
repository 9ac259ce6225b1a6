import http.client
import json
import socket
from contextlib import closing
from types import SimpleNamespace

import pytest
from websockets.exceptions import ConnectionClosed

from lavsite.server import connections
from tests.lavsite.callers import answer_of, call_tool, open_socket, watch_for
from tests.support.provider import BEST_ANSWER, Answer, Raw
from tests.support.waiting import until

MEGABYTE = 2**20


@pytest.mark.parametrize("path", ["/v1/messages", "/api/select", "/mcp", "/judge/"])
def test_a_body_declared_too_large_is_refused_before_any_of_it_is_sent(lav, path):
    with closing(http.client.HTTPConnection("127.0.0.1", lav.port, timeout=20)) as connection:
        headers = {"Content-Length": str(64 * MEGABYTE + 1), "Expect": "100-continue"}
        connection.request("POST", path, headers=headers)
        response = connection.getresponse()
        assert response.status == 413
        assert b"at most 64 MB" in response.read()


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_too_much_reads_the_refusal_in_its_protocol(lav, provider, chunked):
    pieces = [b" " * MEGABYTE] * 66
    response = lav.http.post("/v1/messages", content=iter(pieces) if chunked else b"".join(pieces))
    assert response.status_code == 413
    assert response.json()["error"]["type"] == "request_too_large"
    assert not provider.calls
    assert answer_of(lav.chat()) == BEST_ANSWER


def test_a_body_of_exactly_the_limit_goes_through(lav, provider):
    body = json.dumps({"model": "gen", "input": "text"}).encode().ljust(64 * MEGABYTE)
    assert lav.http.post("/v1/embeddings", content=body).status_code == 200
    assert provider.calls[0].raw == body


def test_a_slow_reader_holds_the_provider_back_and_still_gets_everything(lav, provider):
    sent = []

    def chunks():
        for number in range(200):
            sent.append(number)
            yield b": " + b"x" * (MEGABYTE // 4 - 4) + b"\n\n"

    provider.candidates = [Raw(chunks())]
    lav.set(enabled=False)
    body = {"model": "gen", "messages": [{"role": "user", "content": "Go"}], "stream": True}
    with closing(http.client.HTTPConnection("127.0.0.1", lav.port, timeout=20)) as connection:
        connection.connect()
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, MEGABYTE)
        connection.request("POST", "/v1/chat/completions", json.dumps(body))
        response = connection.getresponse()
        counts = []
        until(lambda: counts.append(len(sent)) or counts[-25:] == [len(sent)] * 25)
        assert len(sent) < 200
        assert lav.http.get("/healthz").is_success
        assert len(response.read()) == 50 * MEGABYTE


async def test_a_reader_that_takes_nothing_is_cut_off(monkeypatch):
    monkeypatch.setattr(connections, "STUCK_SECONDS", 0.05)
    stuck = SimpleNamespace(connected=True, dataBuffer=b"", offset=0, _tempDataLen=2 * MEGABYTE)
    stuck.abortConnection = lambda: setattr(stuck, "connected", False)
    await connections.wait_for_reader(stuck)
    assert not stuck.connected


def test_a_live_page_gets_a_run_of_megabytes(lav, provider):
    provider.candidates = [Answer(letter * MEGABYTE + " the-end") for letter in "abc"]
    run = lav.chat().headers["x-lav-run"]
    with open_socket(lav, "/ws/runs") as page:
        page.send(json.dumps({"follow": [run]}))
        watch_for(page, "the-end")


def test_a_header_with_an_underscore_reaches_the_gateway_and_the_provider(lav, provider):
    assert lav.run(lav.chat(headers={"session_id": "from-codex"}))["session"] == "from-codex"
    assert provider.candidate_calls[0].headers["session_id"] == "from-codex"


@pytest.mark.parametrize("size", [17_000, 2 * MEGABYTE])
def test_an_over_long_url_is_refused_in_the_callers_protocol(lav, size):
    with closing(http.client.HTTPConnection("127.0.0.1", lav.port, timeout=20)) as connection:
        connection.request("POST", "/v1/messages?" + "x" * size)
        response = connection.getresponse()
        assert response.status == 414
        assert "at most 16 KB" in json.load(response)["error"]["message"]


@pytest.mark.parametrize(("count", "size"), [(1, 2 * MEGABYTE), (9, 8000), (600, 1)])
def test_over_long_headers_are_refused_with_their_limit(lav, provider, count, size):
    response = lav.chat(headers={f"X-Filler-{n}": "x" * size for n in range(count)})
    assert response.status_code == 431
    assert "at most 64 KB and 500 lines" in response.json()["error"]["message"]
    assert not provider.calls


def test_headers_within_the_limit_go_through_again_and_again(lav):
    for _ in range(3):
        assert lav.http.get("/healthz", headers={"X-Filler": "x" * 60_000}).is_success


@pytest.mark.parametrize("message", ["x" * MEGABYTE, ["x" * 40_000] * 2], ids=["whole", "in parts"])
def test_a_large_websocket_message_closes_the_socket_with_the_limit(lav, message):
    with open_socket(lav, "/ws/runs") as page, pytest.raises(ConnectionClosed) as closed:
        page.send(message)
        watch_for(page, "never sent")
    assert (closed.value.rcvd.code, closed.value.rcvd.reason) == (
        1009,
        "A message must be at most 64 KB.",
    )


def test_an_mcp_body_may_be_as_large_as_any_other(lav):
    assert call_tool(lav.http, "lav_status", {"filler": "x" * 6 * MEGABYTE}).status_code == 200


def test_an_over_long_model_name_is_refused_and_not_stored(lav, provider):
    response = lav.chat(model="m" * 5 * MEGABYTE)
    assert response.status_code == 400 and len(response.content) < 500
    assert "x-lav-run" not in response.headers and not provider.calls
