"""Runs one attempt's commands, and ends every process that they started."""

import asyncio
import os
import secrets
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from verifier.services.worktrees.caller import caller

#: Every process inherits it, so one that has left its parent and its session is still found.
MARK = "LAV_ATTEMPT_MARK"
GRACE_SECONDS = 2
_POLL_SECONDS = 0.05
_NOT_RUNNABLE = 127


class Processes:
    def __init__(self) -> None:
        self._mark = secrets.token_hex(8)
        self._started: list[subprocess.Popen[bytes]] = []

    async def run(
        self,
        command: str | Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        log: Path,
        seconds: float,
    ) -> int | None:
        """The exit status, or None if it ran out of time. A string is run by the shell."""
        with log.open("wb") as output:
            try:
                process = subprocess.Popen(  # noqa: ASYNC220 (it does not wait)
                    command,
                    shell=isinstance(command, str),
                    cwd=folder,
                    env={**environment, MARK: self._mark},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    umask=caller().umask,
                    start_new_session=True,
                )
            except OSError as error:
                output.write(str(error).encode(errors="replace"))
                return _NOT_RUNNABLE
        self._started.append(process)
        try:
            async with asyncio.timeout(seconds):
                # Polled, since `end` must also work while the event loop is being cancelled.
                while process.poll() is None:  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_SECONDS)
        except TimeoutError:
            await asyncio.to_thread(self.end)
            return None
        return process.returncode

    def end(self) -> None:
        """Asks them to stop, then kills what is left or has been started meanwhile."""
        found = self._find()
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            for process in found:
                with suppress(psutil.Error):
                    stop(process)
            _, alive = psutil.wait_procs(found, GRACE_SECONDS)
            found = {*alive, *self._find()} if found else found
        for started in self._started:
            started.poll()

    def _find(self) -> set[psutil.Process]:
        # A process id that is in use again after its command ended belongs to someone else.
        sessions = {
            p.pid for p in self._started if p.poll() is None or not psutil.pid_exists(p.pid)
        }
        found = set()
        for process in psutil.process_iter() if self._started else ():
            with suppress(psutil.Error, OSError):
                if process.status() == psutil.STATUS_ZOMBIE:
                    continue
                in_session = hasattr(os, "getsid") and os.getsid(process.pid) in sessions
                if in_session or process.environ().get(MARK) == self._mark:
                    found |= {process, *process.children(recursive=True)}
        return found
