"""The shell that `lav` was started from, before LAV changed its own process."""

import os
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Caller:
    environment: dict[str, str]
    umask: int


@cache
def caller() -> Caller:
    """The first call takes the picture, so make it early.

    With LAV's DJANGO_SETTINGS_MODULE a user's own tests would fail, and with its umask their
    files would become private.
    """
    umask = os.umask(0o077)
    os.umask(umask)
    return Caller(dict(os.environ), umask)
