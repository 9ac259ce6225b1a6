"""Two workers on one data folder and one Redis."""

import json
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from tests.support.needs import missing
from tests.support.provider import BEST_ANSWER, Answer
from tests.support.waiting import until


class Redis:
    def __init__(self, folder):
        self._folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self._port}"

    def start(self):
        program = shutil.which("redis-server") or missing("Redis is not installed.")
        options = ["--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self._process = subprocess.Popen(
            [program, *options], cwd=self._folder, stdout=subprocess.DEVNULL
        )

    def kill(self):
        self._process.kill()
        self._process.wait()


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path)
    server.start()
    yield server
    server.kill()


@contextmanager
def watching(lav):
    with connect(f"{lav.url.replace('http', 'ws')}/ws/runs?feed=", proxy=None) as page:

        def wait_for(text):
            while text not in (message := page.recv(30)):
                page.send('{"drawn": true}')
            page.send('{"drawn": true}')
            return json.loads(message)

        yield wait_for


def post_form(lav, path, **fields):
    lav.http.get("/")
    token = {"X-CSRFToken": next(v for k, v in lav.http.cookies.items() if "csrf" in k)}
    return lav.http.post(path, data=fields, headers=token).raise_for_status()


def test_workers_share_runs_and_outlast_redis(redis, start_lav, provider):
    first = start_lav(LAV_REDIS_URL=redis.url)
    second = start_lav(LAV_REDIS_URL=redis.url, LAV_HOME=first.home)
    held = Answer("Elsewhere and on.", hold=threading.Event())

    provider.candidates = held
    run = post_form(first, "/playground/chat/", prompt="Hello").json()["run"]
    with watching(second) as wait_for:
        wait_for("Elsewhere")
        post_form(second, f"/runs/{run}/stop/")
        wait_for("Cancelled")
    until(lambda: not provider.open_calls)

    redis.kill()
    until(lambda: any("Redis" in problem for problem in first.status()["problems"]))
    provider.reset()
    assert first.chat().json()["choices"][0]["message"]["content"] == BEST_ANSWER

    redis.start()
    until(lambda: not first.status()["problems"] and not second.status()["problems"])
    # Other words, since the first run's card may still be shown.
    provider.candidates = Answer("Afterwards and on.", hold=threading.Event())
    run = post_form(first, "/playground/chat/", prompt="Again").json()["run"]
    until(lambda: second.http.get(f"/api/runs/{run}").is_success)
    with watching(second) as wait_for:
        wait_for("Afterwards")
        first.kill()
        wait_for("Interrupted")
