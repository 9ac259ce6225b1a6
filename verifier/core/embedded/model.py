"""The embedded model's life: prepared once, started on first use, restarted after a crash."""

import asyncio
import os
import secrets
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from verifier.core.embedded.child import Child
from verifier.core.embedded.jobs import PrepareJob, ServeJob
from verifier.core.embedded.source import Source, Unusable, display_name, locate
from verifier.core.embedded.status import ModelStatus, Stage
from verifier.core.errors import ModelNotReady
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop

DEFAULT_SOURCE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_HUB_URL = "https://huggingface.co"
#: What one request may use, prompt and reply together.
CONTEXT_TOKENS = 4096
#: Requests served at once; the rest wait their turn.
SLOTS = 3
#: LAV's own questions served at once. One after another, they reuse the prefix that they share.
QUESTION_SLOTS = 1
#: Where a request sets no cap. A small model that repeats itself would otherwise never stop.
REPLY_TOKENS = 384

_START_SECONDS = 300


class Endpoint(Struct, frozen=True):
    url: str  # ends in /v1
    key: str


class EmbeddedModel:
    def __init__(self, source: str, folder: Path, show: Callable[[ModelStatus], None]) -> None:
        self.status = ModelStatus("idle", display_name(source))
        self._source = source
        self._folder = folder
        self._show = show
        self._life: asyncio.Task[None] | None = None
        self._endpoint: Endpoint | None = None
        self._changed = asyncio.Event()

    async def endpoint(self, *, wait: bool) -> Endpoint:
        """Raises ModelNotReady on failure and, unless `wait`, during a download or conversion."""
        if self._life is None or self._life.done():
            self._life = asyncio.create_task(self._live())
            self._life.add_done_callback(lambda _: self._changed.set())
        life = self._life
        while self._endpoint is None:
            if life.done():
                if self.status.error:
                    message = gettext_noop("The embedded model cannot be used.")
                    raise ModelNotReady(message, cause=Failure("unusable", self.status.error))
                raise ModelNotReady(gettext_noop("The embedded model was stopped."))
            if self.status.preparing and not wait:
                message = gettext_noop("%(progress)s. This happens once; try again soon.")
                raise ModelNotReady(message, {"progress": self.status.progress})
            self._changed.clear()
            await self._changed.wait()
        return self._endpoint

    async def close(self) -> None:
        if self._life is not None:
            self._life.cancel()
            await asyncio.wait([self._life])
            self._set("idle")

    async def _live(self) -> None:
        try:
            source = locate(self._source, self._folder)
            if not await asyncio.to_thread(Path(source.gguf).exists):
                await self._prepare(source)
            await self._serve(source)
        except (Unusable, OSError) as error:
            self._set("failed", error=f"{self.status.name}: {error}")

    async def _prepare(self, source: Source) -> None:
        self._set("downloading" if source.kind == "hub" else "converting")
        job = PrepareJob(source, os.environ.get("LAV_HUB_URL") or DEFAULT_HUB_URL)
        async with Child("verifier.core.embedded.prepare", job) as child:
            async for report in child.reports():
                if report.error:
                    raise Unusable(report.error)
                stage: Stage = "converting" if report.converting else "downloading"
                self._set(stage, report.done, report.total)
            if child.exit_code:
                raise Unusable(f"Preparing it failed ({child.last_words}). Check LAV_LOCAL_MODEL.")

    async def _serve(self, source: Source) -> None:
        self._set("starting")
        key = secrets.token_urlsafe(32)
        job = ServeJob(source.gguf, self.status.name, key, SLOTS, CONTEXT_TOKENS, REPLY_TOKENS)
        async with Child("verifier.core.embedded.server", job) as child:
            try:
                async with asyncio.timeout(_START_SECONDS):
                    report = await anext(child.reports(), None)
            except TimeoutError:
                raise Unusable(f"It did not load within {_START_SECONDS} s.") from None
            if report is None:
                raise Unusable(
                    f"llama.cpp could not load it ({child.last_words}). Check that {source.gguf} "
                    "is a whole GGUF file and fits in memory."
                )
            self._endpoint = Endpoint(f"{report.address}/v1", key)
            try:
                self._set("ready")
                await anext(child.reports(), None)
            finally:
                self._endpoint = None
        raise Unusable(f"llama.cpp stopped ({child.last_words}). The next request restarts it.")

    def _set(self, stage: Stage, done: int = 0, total: int = 0, *, error: str = "") -> None:
        self.status = ModelStatus(stage, self.status.name, done, total, error)
        self._changed.set()
        self._show(self.status)
