"""Ways to call a server that the tests started."""

import json
import re
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import NamedTuple

import httpx
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.provider import DEFAULT_CANDIDATES, Answer
from tests.support.waiting import until


def stranger(lav, **options):
    """A client that holds no token."""
    return httpx.Client(base_url=lav.url, trust_env=False, timeout=30, **options)


def log_in(browser, token, path="/login/"):
    browser.get("/login/")
    form = {"token": token, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    return browser.post(path, data=form)


class Key(NamedTuple):
    name: str
    secret: str


def post_form(lav, path, **fields):
    lav.http.get("/settings/")
    headers = {"X-CSRFToken": lav.http.cookies["csrftoken"], "HX-Request": "true"}
    return lav.http.post(path, data=fields, headers=headers)


def make_key(lav, *, revoked=False, **budgets):
    """A client key with a name of its own, made as the card does."""
    name = uuid.uuid4().hex[:12]
    page = post_form(lav, "/settings/new-key/", name=name, **budgets).raise_for_status().text
    if revoked:
        post_form(lav, f"/settings/keys/{name}/revoke/").raise_for_status()
    return Key(name, re.search(r"lav-key-\w+", page)[0])


def open_socket(lav, path, headers=None, host=None):
    """`host` only fills the Host header. The connection is always to `lav`."""
    connection = socket.create_connection(("127.0.0.1", lav.port))
    url = f"ws://{host or '127.0.0.1'}:{lav.port}{path}"
    return connect(url, sock=connection, additional_headers=headers, max_size=None)


def handshake(lav, path, headers=None, host=None):
    try:
        with open_socket(lav, path, headers, host):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def watch_for(page, text):
    """A live page's updates, up to the one that holds `text`."""
    seen = ""
    while text not in seen:
        seen += page.recv(timeout=20)
        page.send(json.dumps({"drawn": True}))
    return seen


def call_tool(client, name, arguments=None, headers=None):
    request = {"name": name, "arguments": arguments or {}}
    return client.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": request},
        headers={"Accept": "application/json, text/event-stream", **(headers or {})},
    )


def answer_of(response):
    return response.raise_for_status().json()["choices"][0]["message"]["content"]


@contextmanager
def held_request(lav, provider, **body):
    """A request whose candidates have begun. Gives its future, and the event that lets it end."""
    release = Event()
    provider.candidates = [Answer(answer.text, hold=release) for answer in DEFAULT_CANDIDATES]
    before = len(provider.candidate_calls)
    with ThreadPoolExecutor() as pool:
        response = pool.submit(lav.chat, **body)
        try:
            until(lambda: len(provider.candidate_calls) == before + 3)
            provider.candidates = list(DEFAULT_CANDIDATES)
            yield response, release
        finally:
            release.set()


def runs_of(lav, outcome):
    listed = lav.http.get("/api/runs").raise_for_status().json()["runs"]
    return [run for run in listed if run["outcome"] == outcome]
