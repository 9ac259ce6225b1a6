"""The embedded model's life: prepared once, started on first use, restarted after a crash."""

import asyncio
import os
import secrets
from collections.abc import Callable
from contextvars import Context
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from verifier.core.embedded import catalogue
from verifier.core.embedded.catalogue import KnownModel
from verifier.core.embedded.child import Child
from verifier.core.embedded.jobs import PrepareJob, ServeJob
from verifier.core.embedded.source import Source, Unusable, display_name, locate
from verifier.core.embedded.status import ModelStatus, Stage
from verifier.core.errors import ModelNotReady
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop

DEFAULT_HUB_URL = "https://huggingface.co"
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
        """A blank `source` is the default model."""
        self._folder = folder
        former, default = catalogue.FORMER_DEFAULT, catalogue.DEFAULT
        outdated = not source and self._has(former) and not self._has(default)
        self._model = former if outdated else catalogue.look_up(source or default.source)
        upgrade = self._idle(default) if outdated else None
        self.status = replace(self._idle(self._model), upgrade=upgrade)
        self._upgrading: asyncio.Task[None] | None = None
        self._show = show
        self._life: asyncio.Task[None] | None = None
        self._endpoint: Endpoint | None = None
        self._changed = asyncio.Event()

    @property
    def judges_alone(self) -> bool:
        return self._model.judges_alone

    async def endpoint(self, *, wait: bool) -> Endpoint:
        """Raises ModelNotReady on failure and, unless `wait`, during a download or conversion."""
        if self._life is None or self._life.done():
            self._life = asyncio.create_task(self._live())
            self._life.add_done_callback(lambda _: self._changed.set())
        life = self._life
        while self._endpoint is None:
            if life.done():
                if self.status.failure:
                    message = gettext_noop("The embedded model cannot be used.")
                    raise ModelNotReady(message, cause=self.status.failure)
                raise ModelNotReady(gettext_noop("The embedded model was stopped."))
            if self.status.preparing and not wait:
                message = gettext_noop("%(progress)s. This happens once; try again soon.")
                raise ModelNotReady(message, {"progress": self.status.progress})
            self._changed.clear()
            await self._changed.wait()
        return self._endpoint

    def upgrade(self) -> None:
        """Prepares the model that `status.upgrade` offers, for LAV's next start."""
        if self.status.upgrade and (self._upgrading is None or self._upgrading.done()):
            self._set_upgrade("downloading")
            self._upgrading = asyncio.create_task(self._upgrade(), context=Context())

    async def close(self) -> None:
        if self._upgrading is not None:
            self._upgrading.cancel()
            await asyncio.wait([self._upgrading])
        if self._life is not None:
            self._life.cancel()
            await asyncio.wait([self._life])
            self._set("idle")

    async def _live(self) -> None:
        try:
            source = locate(self._model.source, self._folder)
            if not await asyncio.to_thread(Path(source.gguf).exists):
                await _prepare(source, self._set)
            self.status = replace(self.status, download_bytes=0)
            await self._serve(source)
        except (Unusable, OSError) as error:
            self._set("failed", failure=_failure_of(error, self.status.name))

    async def _upgrade(self) -> None:
        try:
            await _prepare(locate(catalogue.DEFAULT.source, self._folder), self._set_upgrade)
        except (Unusable, OSError) as error:
            self._set_upgrade(
                "failed", failure=_failure_of(error, display_name(catalogue.DEFAULT.source))
            )
        else:
            self._set_upgrade("ready")

    async def _serve(self, source: Source) -> None:
        self._set("starting")
        key = secrets.token_urlsafe(32)
        job = ServeJob(source.gguf, self.status.name, key, SLOTS, REPLY_TOKENS, self._model)
        async with Child("verifier.core.embedded.server", job) as child:
            try:
                async with asyncio.timeout(_START_SECONDS):
                    report = await anext(child.reports(), None)
            except TimeoutError:
                raise Unusable(
                    gettext_noop("It did not load within %(seconds)s s."),
                    {"seconds": _START_SECONDS},
                ) from None
            if report is None:
                raise Unusable(
                    gettext_noop(
                        "llama.cpp could not load it (%(error)s). Check that %(path)s is a whole "
                        "GGUF file and fits in memory."
                    ),
                    {"error": child.last_words, "path": source.gguf},
                )
            self._endpoint = Endpoint(f"{report.address}/v1", key)
            try:
                self._set("ready")
                await anext(child.reports(), None)
            finally:
                self._endpoint = None
        raise Unusable(
            gettext_noop("llama.cpp stopped (%(error)s). The next request restarts it."),
            {"error": child.last_words},
        )

    def _set(
        self, stage: Stage, done: int = 0, total: int = 0, *, failure: Failure | None = None
    ) -> None:
        self.status = self.status.at(stage, done, total, failure)
        self._changed.set()
        self._show(self.status)

    def _set_upgrade(
        self, stage: Stage, done: int = 0, total: int = 0, *, failure: Failure | None = None
    ) -> None:
        assert self.status.upgrade
        upgrade = self.status.upgrade.at(stage, done, total, failure)
        self.status = replace(self.status, upgrade=upgrade)

    def _has(self, model: KnownModel) -> bool:
        return Path(locate(model.source, self._folder).gguf).exists()

    def _idle(self, model: KnownModel) -> ModelStatus:
        size = 0 if not model.download_bytes or self._has(model) else model.download_bytes
        return ModelStatus("idle", display_name(model.source), download_bytes=size)


def _failure_of(error: Unusable | OSError, name: str) -> Failure:
    cause = error.failure if isinstance(error, Unusable) else Failure("system", detail=str(error))
    return Failure(Unusable.code, gettext_noop("%(model)s:"), {"model": name}, cause=cause)


async def _prepare(source: Source, show: Callable[[Stage, int, int], None]) -> None:
    show("downloading" if source.kind == "hub" else "converting", 0, 0)
    job = PrepareJob(source, os.environ.get("LAV_HUB_URL") or DEFAULT_HUB_URL)
    async with Child("verifier.core.embedded.prepare", job) as child:
        async for report in child.reports():
            if report.failure:
                raise Unusable.of(report.failure)
            stage: Stage = "converting" if report.converting else "downloading"
            show(stage, report.done, report.total)
        if child.exit_code:
            raise Unusable(
                gettext_noop("Preparing it failed (%(error)s). Check LAV_LOCAL_MODEL."),
                {"error": child.last_words},
            )
