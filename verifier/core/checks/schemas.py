"""Validates JSON against a client's schema, which is never trusted to be valid or quick."""

import asyncio
import atexit
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from verifier.core.bounded import BoundedCall, NotLoaded, OutOfTime
from verifier.core.errors import LavError
from verifier.core.i18n import gettext_noop
from verifier.core.wire.codec import encode
from verifier.core.wire.requirements import Schema

SCHEMA_SECONDS = 1.0
PROCESSES = 4
#: A schema that was too slow is not tried again for this long, so that it holds up nobody else.
SLOW_FOR_SECONDS = 600

_SCRIPT = Path(__file__).with_name("schema_process.py")
_TOO_SLOW = gettext_noop("A schema was skipped, as it is too slow to check.")


class UnusableSchema(LavError):
    code = "unusable_schema"


async def misfit(schema: Schema, value: object) -> str:
    """Why `value` does not fit, or blank if it does. Raises UnusableSchema."""
    pool = _pool(os.getpid())
    return await asyncio.wrap_future(pool.threads.submit(pool.validate, schema, value))


class _Pool:
    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(PROCESSES, "schemas")
        # The last one used is used next, so a further process starts only when all are busy.
        self._idle = [BoundedCall(_SCRIPT, SCHEMA_SECONDS) for _ in range(PROCESSES)]
        self._slow_until: dict[int, float] = {}
        for validator in self._idle:
            atexit.register(validator.close)

    def validate(self, schema: Schema, value: object) -> str:
        text, now = encode(schema), time.monotonic()
        if self._slow_until.get(hash(text), 0) >= now:
            raise UnusableSchema(_TOO_SLOW)
        validator = self._idle.pop()
        try:
            result, reason = validator.call(b"[%b,%b]" % (text, encode(value)))
        except (OutOfTime, NotLoaded):
            known = {key: end for key, end in self._slow_until.copy().items() if end > now}
            self._slow_until = known | {hash(text): now + SLOW_FOR_SECONDS}
            raise UnusableSchema(_TOO_SLOW) from None
        finally:
            self._idle.append(validator)
        if result == "unusable":
            message = gettext_noop("A schema was skipped, as it is invalid or refers to a URL.")
            raise UnusableSchema(message, detail=reason)
        return str(reason)


@cache
def _pool(process_id: int) -> _Pool:
    """A forked process must not share its parent's pipes."""
    return _Pool()
