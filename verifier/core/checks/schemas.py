"""Validates JSON against a client's schema, which is never trusted to be valid or quick."""

import asyncio
import atexit
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from verifier.core.errors import LavError
from verifier.core.i18n import gettext_noop
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.requirements import Schema

SCHEMA_SECONDS = 1.0
PROCESSES = 4
#: A schema that was too slow is not tried again for this long, so that it holds up nobody else.
SLOW_FOR_SECONDS = 600

_SCRIPT = Path(__file__).with_name("schema_process.py")


class UnusableSchema(LavError):
    code = "unusable_schema"


async def misfit(schema: Schema, value: object) -> str:
    """Why `value` does not fit, or blank if it does. Raises UnusableSchema."""
    pool = _pool(os.getpid())
    return await asyncio.wrap_future(pool.threads.submit(pool.validate, schema, value))


class _Pool:
    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(PROCESSES, "schemas")
        self._idle: list[subprocess.Popen[bytes]] = []
        self._slow_until: dict[int, float] = {}
        atexit.register(self._close)

    def validate(self, schema: Schema, value: object) -> str:
        text, now = encode(schema), time.monotonic()
        answer = b""
        if self._slow_until.get(hash(text), 0) < now:
            answer = self._ask(b"[%b,%b]\n" % (text, encode(value)))
            if not answer:
                known = {key: end for key, end in self._slow_until.copy().items() if end > now}
                self._slow_until = known | {hash(text): now + SLOW_FOR_SECONDS}
        if not answer:
            raise UnusableSchema(gettext_noop("A schema was skipped, as it is too slow to check."))
        result, reason = decode(answer)
        if result == "unusable":
            message = gettext_noop("A schema was skipped, as it is invalid or refers to a URL.")
            raise UnusableSchema(message, detail=reason)
        return str(reason)

    def _ask(self, line: bytes) -> bytes:
        """Blank if the process ended instead, as it does when its time is up."""
        process = self._take()
        assert process.stdin and process.stdout
        with suppress(OSError):
            process.stdin.write(line)
            process.stdin.flush()
        if answer := process.stdout.readline():
            self._idle.append(process)
        else:
            process.communicate()
        return bytes(answer)

    def _take(self) -> "subprocess.Popen[bytes]":
        with suppress(IndexError):
            while (process := self._idle.pop()).poll() is not None:
                process.communicate()
            return process
        # -P keeps the script's neighbours from shadowing its imports.
        return subprocess.Popen(
            [sys.executable, "-P", _SCRIPT, str(SCHEMA_SECONDS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def _close(self) -> None:
        for process in self._idle:
            process.kill()
            process.communicate()


@cache
def _pool(process_id: int) -> _Pool:
    """A forked process must not share its parent's pipes."""
    return _Pool()
