"""Websockets that keep a page equal to the server's state.

Nothing is queued for a browser. It gets the difference between the present and what it has, and
nothing more until it has drawn that, so a hidden or stuck tab costs neither work nor memory.
"""

import asyncio
import logging
from typing import Any

import msgspec
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils import translation

from verifier.services.runtime import get_runtime
from verifier.web.live.mirror import Change
from verifier.web.live.screen import Screen
from verifier.web.live.strip import STRIP_PARTS, strip_context

log = logging.getLogger(__name__)

_SERVER_ERROR = 4500


class FromPage(msgspec.Struct):
    drawn: bool = False
    follow: list[str] = []


class PacedConsumer(AsyncWebsocketConsumer):
    channel_layer_alias = ""  # the board has the process's one subscription
    pause: float

    _task: asyncio.Task[None] | None = None

    async def changes(self) -> list[Change]:
        raise NotImplementedError

    def on_message(self, message: FromPage) -> None:
        if message.drawn:
            self._drawn.set()

    @property
    def query(self) -> QueryDict:
        return QueryDict(self.scope.get("query_string", b""))

    async def __call__(self, *args: Any, **kwargs: Any) -> None:
        try:
            await super().__call__(*args, **kwargs)
        finally:
            if self._task is not None:
                self._task.cancel()

    async def connect(self) -> None:
        self._drawn = asyncio.Event()
        await self.accept()
        self._task = asyncio.create_task(self._serve())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            self.on_message(msgspec.json.decode(text_data or "", type=FromPage))
        except msgspec.DecodeError:
            await self.close()

    async def keep_in_step(self) -> None:
        while True:
            self._drawn.clear()
            if changes := await self.changes():
                await self.send(msgspec.json.encode(changes, enc_hook=str.__str__).decode())
            await asyncio.sleep(self.pause)
            if changes:
                await self._drawn.wait()

    async def _serve(self) -> None:
        language = self.query.get("lang", "")
        known = language in dict(settings.LANGUAGES)
        try:
            with translation.override(language if known else settings.LANGUAGE_CODE):
                await self.keep_in_step()
        except Exception:  # the page reconnects, and gets the whole state again
            log.exception("A live page lost its connection")
            await self.close(_SERVER_ERROR)


class RunsConsumer(PacedConsumer):
    pause = 0.025

    async def connect(self) -> None:
        self._screen = Screen(get_runtime(), feed="feed" in self.query)
        await super().connect()

    def on_message(self, message: FromPage) -> None:
        super().on_message(message)
        for run_id in message.follow:
            self._screen.follow(run_id)

    async def keep_in_step(self) -> None:
        with get_runtime().board.watching():
            await super().keep_in_step()

    async def changes(self) -> list[Change]:
        return await self._screen.changes()


class StatusConsumer(PacedConsumer):
    pause = 0.5

    async def connect(self) -> None:
        self._sent: dict[str, str] = {}
        await super().connect()

    async def changes(self) -> list[Change]:
        context = await strip_context(get_runtime())
        now = {name: render_to_string(f"live/{name}.html", context) for name in STRIP_PARTS}
        changes = [[name, html] for name, html in now.items() if html != self._sent.get(name)]
        self._sent.update(now)
        return changes
