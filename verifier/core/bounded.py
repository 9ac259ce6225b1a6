"""Runs a function in a child process that ends when a call takes too long.

Some inputs keep a parser or a validator busy for hours, and a thread cannot be stopped. The child
runs this file as a script, so it imports nothing of LAV's.
"""

import faulthandler
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any


class OutOfTime(Exception):
    pass


class NotLoaded(RuntimeError):
    pass


class BoundedCall:
    """Calls `answer` in `script`, after its `warm_up`, if it has one. Call it from a thread."""

    def __init__(self, script: Path, seconds: float) -> None:
        self._script = script
        self._seconds = seconds
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, arguments: bytes) -> Any:
        """`arguments` is a JSON array on one line."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            process = self._process
            assert process and process.stdin and process.stdout
            with suppress(OSError):  # it has just ended, which the read shows too
                process.stdin.write(arguments + b"\n")
                process.stdin.flush()
            if not (line := process.stdout.readline()).endswith(b"\n"):
                self._end()
                raise OutOfTime
            return json.loads(line)

    def close(self) -> None:
        with self._lock:
            self._end()

    def _start(self) -> None:
        self._end()
        # -P keeps this folder's modules from hiding the libraries' own.
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self._script, str(self._seconds)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if name[:4] != "LAV_"},
        )
        assert self._process.stdout
        if not self._process.stdout.readline():  # else every call would seem to be too slow
            self._end()
            raise NotLoaded(f"{self._script.name} could not be loaded.")

    def _end(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


def _serve(script: str, seconds: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    functions = runpy.run_path(script)
    if "warm_up" in functions:
        functions["warm_up"]()
    print("ready", flush=True)
    for line in sys.stdin.buffer:
        # This timer is a C thread, so it fires even while native code holds the GIL.
        faulthandler.dump_traceback_later(seconds, exit=True)
        answer = functions["answer"](*json.loads(line))
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1], float(sys.argv[2]))
