"""The child process that downloads and converts a model. The GGUF file appears whole or never."""

import os
import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import msgspec
from filelock import FileLock, Timeout

from verifier.core.embedded.checkpoint import DESCRIPTION_FILES, USE_GGUF
from verifier.core.embedded.child import ChildStatus, receive_job, send
from verifier.core.embedded.convert import convert, local_weights
from verifier.core.embedded.hub import Repository
from verifier.core.embedded.jobs import PrepareJob
from verifier.core.embedded.source import Source, Unusable
from verifier.core.i18n import gettext_noop

_REPORT_SECONDS = 0.3


class ModelPreparer:
    """The folder in which one model is prepared, by one process at a time."""

    def __init__(self, source: Source, client: httpx.Client) -> None:
        self._source = source
        self._repository = Repository(client, source.location)
        self._gguf = Path(source.gguf)
        self._folder = self._gguf.with_suffix(".partial")
        self._progress_file = self._folder / "progress.json"
        self._reported = 0.0

    def prepare(self) -> None:
        self._gguf.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._gguf.with_suffix(".lock"))
        while True:
            try:
                with lock.acquire(timeout=_REPORT_SECONDS):
                    if not self._gguf.exists():
                        self._folder.mkdir(exist_ok=True)
                        self._publish(self._build())
                    return
            except Timeout:
                self._relay_progress()

    def _build(self) -> Path:
        source, folder = self._source, self._folder
        if source.kind != "hub":
            checkpoint, report = Path(source.location), partial(self._report, converting=True)
            return convert(checkpoint, local_weights(checkpoint), folder, report)
        files = self._repository.files()
        if name := source.hub_file:
            if name not in files:
                raise Unusable(
                    gettext_noop("%(model)s has no %(file)s. Check LAV_LOCAL_MODEL."),
                    {"model": source.location, "file": name},
                )
            file = files[name]
            self._repository.download(file, folder, partial(self._report, total=file.size))
            return folder / name
        for name in files.keys() & DESCRIPTION_FILES:
            self._repository.download(files[name], folder, lambda _: None)
        for stale in folder.glob("*.safetensors"):  # from a download that 0.1.0 left unfinished
            stale.unlink()
        listed = [file for name, file in sorted(files.items()) if name.endswith(".safetensors")]
        if not listed:
            raise Unusable(
                gettext_noop("%(model)s has no safetensors weights."),
                {"model": source.location},
                cause=USE_GGUF,
            )
        return convert(folder, list(map(self._repository.weights, listed)), folder, self._report)

    def _publish(self, built: Path) -> None:
        with built.open("rb+") as file:
            os.fsync(file.fileno())
        built.replace(self._gguf)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _report(self, done: int, total: int, *, converting: bool = False) -> None:
        if done in (0, total) or time.monotonic() - self._reported > _REPORT_SECONDS:
            self._reported = time.monotonic()
            report = ChildStatus(done=done, total=total, converting=converting)
            self._progress_file.write_bytes(msgspec.json.encode(report))
            send(report)

    def _relay_progress(self) -> None:
        """Shows how far the process that holds the lock has come."""
        with suppress(OSError, msgspec.DecodeError):  # it is writing the file, or has finished
            send(msgspec.json.decode(self._progress_file.read_bytes(), type=ChildStatus))


def main() -> None:
    job = receive_job(PrepareJob)
    try:
        with httpx.Client(base_url=job.hub_url, follow_redirects=True, timeout=60) as client:
            ModelPreparer(job.source, client).prepare()
    except Unusable as error:
        send(ChildStatus(failure=error.failure))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        message = gettext_noop(
            "The model hub could not be reached (%(error)s). Check the connection, or set "
            "LAV_HUB_URL to a mirror; the download will resume."
        )
        send(
            ChildStatus(
                failure=Unusable(message, {"error": str(error) or type(error).__name__}).failure
            )
        )
    except OSError as error:
        message = gettext_noop("%(error)s. Check the free space and permissions of %(folder)s.")
        values = {"error": str(error), "folder": str(Path(job.source.gguf).parent)}
        send(ChildStatus(failure=Unusable(message, values).failure))
