"""Shares runs among workers through the channel layer, only while one of them is watched."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from channels.layers import BaseChannelLayer
from msgspec import Struct

from verifier.core.health import Problems
from verifier.services.live.reports import HEARTBEAT_SECONDS, REPORT_SECONDS, Reporter, RunsUpdate

if TYPE_CHECKING:
    from verifier.services.live.board import Board

GROUP = "lav.boards"
RETRY_SECONDS = 1.0
SEND_SECONDS = 3.0
INTEREST_SECONDS = 3 * HEARTBEAT_SECONDS
#: A worker hears its own heartbeats. Without them, its subscription is lost.
DEAF_SECONDS = 10 * HEARTBEAT_SECONDS
TROUBLE = "Redis cannot be reached, so live pages show only their own worker's runs."


class Heartbeat(Struct, frozen=True, tag=True):
    watched: bool


class StopRun(Struct, frozen=True, tag=True):
    run: str


Message = RunsUpdate | Heartbeat | StopRun


class Peers:
    def __init__(
        self,
        layer: BaseChannelLayer,
        board: "Board",
        reporter: Reporter,
        problems: Problems,
        cancel: Callable[[str], bool],
    ) -> None:
        self._layer = layer
        self._board = board
        self._reporter = reporter
        self._problems = problems
        self._cancel = cancel
        self._channel = ""
        self._wanted_until = 0.0
        self._from_commands = deque[RunsUpdate](maxlen=50)
        self._task = asyncio.create_task(self._stay_connected())

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task], timeout=SEND_SECONDS)

    def pass_on(self, report: RunsUpdate) -> bool:
        if wanted := self._wanted:
            self._from_commands.append(report)
        return wanted

    async def ask_to_stop(self, run_id: str) -> None:
        try:
            await self._send(StopRun(run_id))
        except Exception:
            self._problems.report("redis", TROUBLE)

    @property
    def _wanted(self) -> bool:
        return time.monotonic() < self._wanted_until

    async def _stay_connected(self) -> None:
        while True:
            try:
                await self._converse()
            except Exception:  # the layer's own, whose text may hold the password
                self._problems.report("redis", TROUBLE)
            finally:
                # Drops this process's connections. The layer does not mend a broken subscription.
                with suppress(Exception):
                    await asyncio.wait_for(self._layer.flush(), SEND_SECONDS)
            await asyncio.sleep(RETRY_SECONDS)

    async def _converse(self) -> None:
        async with asyncio.timeout(SEND_SECONDS):
            self._channel = await self._layer.new_channel()
            await self._layer.group_add(GROUP, self._channel)
        async with asyncio.TaskGroup() as both:
            both.create_task(self._hear())
            both.create_task(self._speak())

    async def _speak(self) -> None:
        beat_at, was_watched = 0.0, False
        while True:
            watched = self._board.watched
            if watched != was_watched or time.monotonic() - beat_at > HEARTBEAT_SECONDS:
                beat_at, was_watched = time.monotonic(), watched
                await self._send(Heartbeat(watched))
            while self._from_commands:
                await self._send(self._from_commands.popleft())
            if self._wanted and (report := self._reporter.next_report()):
                await self._send(report)
            await asyncio.sleep(REPORT_SECONDS)

    async def _send(self, message: Message) -> None:
        envelope = {"type": "board", "from": self._channel, "body": msgspec.json.encode(message)}
        await asyncio.wait_for(self._layer.group_send(GROUP, envelope), SEND_SECONDS)

    async def _hear(self) -> None:
        while True:
            async with asyncio.timeout(DEAF_SECONDS):
                envelope = await self._layer.receive(self._channel)
            self._problems.resolve("redis")
            if envelope["from"] != self._channel:
                with suppress(msgspec.ValidationError):  # from a worker of another version
                    self._handle(msgspec.json.decode(envelope["body"], type=Message))

    def _handle(self, message: Message) -> None:
        match message:
            case Heartbeat(watched=True):
                self._wanted_until = time.monotonic() + INTEREST_SECONDS
            case StopRun(run):
                self._cancel(run)
            case RunsUpdate():
                self._board.take(message)
