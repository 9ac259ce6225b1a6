"""A Python child process that takes a job on stdin, reports on stdout and ends with its parent.

The parent holds the child's stdin open. However the parent ends, the system closes that pipe.
Threads do the reading, because daphne's event loop on Windows cannot run subprocesses.
"""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

import msgspec
from msgspec import Struct

from verifier.core.failure import Failure

_MARK = b"lav-report "  # libraries write to the same stream
_PACKAGE_ROOT = Path(__file__).parents[3]
# Threads that spin while they wait collapse as soon as anything else wants a core.
_DEFAULT_ENVIRONMENT = {"OMP_WAIT_POLICY": "passive"}

Job = TypeVar("Job")


class ChildStatus(Struct, frozen=True):
    done: int = 0
    total: int = 0
    converting: bool = False
    address: str = ""
    failure: Failure | None = None


class Child:
    def __init__(self, module: str, job: Struct) -> None:
        inherited = {name: value for name, value in os.environ.items() if name[:4] != "LAV_"}
        # The child runs this copy of LAV. -P keeps the working folder from shadowing its imports.
        start = f"import sys; sys.path.insert(0, sys.argv[1]); from {module} import main; main()"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", start, str(_PACKAGE_ROOT)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=_DEFAULT_ENVIRONMENT | inherited,
        )
        self._loop = asyncio.get_running_loop()
        self._reports: asyncio.Queue[ChildStatus | None] = asyncio.Queue()
        self._output: deque[str] = deque(maxlen=40)
        self._ended = asyncio.Event()
        threading.Thread(target=self._talk, args=[job], daemon=True).start()

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    @property
    def last_words(self) -> str:
        """The line of output that best explains why the child ended."""
        lines = list(self._output)
        errors = [line for line in lines if "error" in line.lower()]
        return next(iter(errors or lines[-1:]), f"exit code {self.exit_code}")

    async def reports(self) -> AsyncIterator[ChildStatus]:
        """Ends when the child has."""
        while report := await self._reports.get():
            yield report

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._process.kill()
        await self._ended.wait()  # not in an executor, which is gone when the interpreter exits

    def _talk(self, job: Struct) -> None:
        with self._process as process:
            assert process.stdin and process.stdout
            with suppress(OSError):  # the child ended first, and its output says why
                os.write(process.stdin.fileno(), msgspec.json.encode(job) + b"\n")
            for line in process.stdout:
                if _MARK in line:
                    self._deliver(msgspec.json.decode(line.partition(_MARK)[2], type=ChildStatus))
                elif text := line.decode(errors="replace").strip():
                    self._output.append(text)
        self._deliver(None)

    def _deliver(self, report: ChildStatus | None) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._reports.put_nowait, report)
            if report is None:
                self._loop.call_soon_threadsafe(self._ended.set)


def receive_job(kind: type[Job]) -> Job:
    """Call after all imports: on Windows, loading a library waits for a pending read of stdin."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=kind)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    return job


def send(report: ChildStatus) -> None:
    os.write(sys.stdout.fileno(), _MARK + msgspec.json.encode(report) + b"\n")


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
