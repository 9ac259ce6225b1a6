"""Browsers that have logged in. They are kept in the database, so every worker knows them."""

import secrets
import time
from contextlib import suppress
from datetime import timedelta

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import Error
from django.utils import timezone
from django.utils.crypto import salted_hmac

from verifier.core.errors import StorageUnavailable
from verifier.gateway.asgi_types import Message, Send

COOKIE = "lav_login"
LIFETIME = timedelta(days=30)
RECHECK_SECONDS = 2.0


def _key(cookie: str) -> str:
    # The database holds no usable cookie, and a new token ends every login.
    digest = salted_hmac(COOKIE, cookie, secret=settings.LAV_TOKEN, algorithm="sha256")
    return digest.hexdigest()[:40]


async def log_in() -> str:
    """The value for the browser's cookie."""
    cookie, now = secrets.token_urlsafe(32), timezone.now()
    await Session.objects.filter(expire_date__lt=now).adelete()
    await Session.objects.acreate(session_key=_key(cookie), expire_date=now + LIFETIME)
    return cookie


async def log_out(cookie: str) -> None:
    await Session.objects.filter(session_key=_key(cookie)).adelete()


async def is_logged_in(cookie: str) -> bool:
    login = Session.objects.filter(session_key=_key(cookie), expire_date__gt=timezone.now())
    try:
        return bool(await database_sync_to_async(login.exists, thread_sensitive=False)())
    except Error:
        # Whoever is not logged in yet must not read the database's own error.
        raise StorageUnavailable("your login cannot be checked.") from None


def until_logout(cookie: str, send: Send) -> Send:
    """A websocket's `send`, so that a tab left open shows no more runs after a logout."""
    checked, is_open = time.monotonic(), True

    async def checking_send(message: Message) -> None:
        nonlocal checked, is_open
        if is_open and time.monotonic() - checked > RECHECK_SECONDS:
            with suppress(StorageUnavailable):  # the page must still be able to report that
                if not (is_open := await is_logged_in(cookie)):
                    await send({"type": "websocket.close"})
            checked = time.monotonic()
        if is_open:
            await send(message)

    return checking_send
