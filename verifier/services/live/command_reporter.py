"""Shows a command's runs in the server that shares its data folder, if one is running."""

import asyncio
from contextlib import suppress

import httpx
import msgspec
import psutil
from django.conf import settings
from msgspec import Struct

from verifier.services.live.reports import HEARTBEAT_SECONDS, REPORT_SECONDS, Reporter

REPORT_PATH = "/api/live"
POST_SECONDS = 2.0


class Server(Struct, frozen=True):
    url: str
    pid: int
    token: str | None = None


def running_server() -> Server | None:
    """A file that a killed server left behind names a port that may be someone else's by now."""
    try:
        server = msgspec.json.decode((settings.LAV_HOME / "server.json").read_bytes(), type=Server)
    except (OSError, msgspec.DecodeError):
        return None
    return server if psutil.pid_exists(server.pid) else None


class CommandReporter:
    """The command never depends on it: a report that cannot be delivered is dropped."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._client: httpx.AsyncClient | None = None
        self._watched = True
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._work())

    async def close(self) -> None:
        """Reports how the last runs ended."""
        self._closing.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._task, POST_SECONDS)
        if self._client is not None:
            await self._client.aclose()

    async def _work(self) -> None:
        last = False
        while not last:
            with suppress(TimeoutError):
                pause = REPORT_SECONDS if self._watched else HEARTBEAT_SECONDS / 2
                await asyncio.wait_for(self._closing.wait(), pause)
            last = self._closing.is_set()
            await self._post()

    async def _post(self) -> None:
        server = running_server()
        if server is None:
            self._watched = False
        elif report := self._reporter.next_report():
            self._client = self._client or httpx.AsyncClient(trust_env=False, timeout=POST_SECONDS)
            try:
                response = await self._client.post(
                    server.url.rstrip("/") + REPORT_PATH,
                    content=msgspec.json.encode(report),
                    headers={"Content-Type": "application/json", "X-LAV-Token": server.token or ""},
                )
                self._watched = response.raise_for_status().json()["watched"]
            except (httpx.HTTPError, ValueError, KeyError):
                self._watched = False
