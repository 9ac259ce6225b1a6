"""Reads the LAV_* variables that Django's settings need. A bad value stops startup."""

import os
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

VARIABLES = (
    "LAV_HOME",
    "LAV_CONFIG",
    "LAV_UPSTREAM_URL",
    "LAV_UPSTREAM_KEY",
    "LAV_UPSTREAM_MODEL",
    "LAV_LOCAL_MODEL",
    "LAV_HUB_URL",
    "LAV_TOKEN",
    "LAV_ALLOWED_HOSTS",
    "LAV_HTTPS",
    "LAV_SECRET_KEY",
    "LAV_DATABASE_URL",
    "LAV_REDIS_URL",
    "LAV_DRAIN_SECONDS",
    "LAV_LOG_FORMAT",
    "LAV_LOG_LEVEL",
)
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


class BadVariable(Exception):
    """Names the variable but never its value, which may be a secret."""

    def __init__(self, name: str, hint: str) -> None:
        super().__init__(f"{name}: {hint}")


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def choice(name: str, choices: Sequence[str], default: str) -> str:
    value = text(name).lower() or default
    if value not in choices:
        raise BadVariable(name, f"Must be one of: {', '.join(choices)}.")
    return value


def flag(name: str) -> bool:
    return choice(name, _YES + _NO, "0") in _YES


def seconds(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal():
        raise BadVariable(name, "Must be a whole number of seconds.")
    return int(value)


def hosts(name: str) -> list[str]:
    names = text(name).lower().replace(",", " ").split()
    if not all(re.fullmatch(r"\*|[a-z0-9.-]+|\[[a-f0-9:.]+\]", host) for host in names):
        raise BadVariable(
            name,
            "Must be host names without scheme or port, separated by commas, "
            "such as lav.example.com,192.168.1.5.",
        )
    return names


def database(name: str, home: Path) -> dict[str, Any]:
    url = _cluster_url(name, ("postgresql", "postgres"), "psycopg_pool")
    if not url:
        return _sqlite(home)
    try:
        config = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        raise BadVariable(name, "Percent-encode special characters in the password.") from None
    if not config["NAME"]:
        raise BadVariable(name, "Must end in the database's name, such as /lav.")
    options: Any = config.get("OPTIONS", {})
    # Each page runs in a thread of its own, so only a pool can keep connections between pages.
    # Left to reconnect for longer, it backs off by minutes, and so outlasts the outage.
    pool = {"min_size": 2, "max_size": 20, "timeout": 5, "reconnect_timeout": 3}
    return config | {"OPTIONS": {"connect_timeout": 5, "pool": pool} | options}


def channel_layer(name: str, database: object) -> dict[str, Any]:
    url = _cluster_url(name, ("redis", "rediss", "unix"), "channels_redis")
    if not url:
        return {"BACKEND": "channels.layers.InMemoryChannelLayer"}
    # Redis publishes across its databases, so installations that share one differ by prefix.
    prefix = f"lav:{database}:{urlsplit(url).path.strip('/') or 0}:"
    return {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [{"address": url, "socket_connect_timeout": 2}], "prefix": prefix},
    }


def _sqlite(home: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home / "lav.sqlite3",
        "OPTIONS": {
            # Together these let writers queue instead of failing with "database is locked".
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON"
            ),
        },
        # A file, because the recorder's thread cannot share an in-memory database.
        "TEST": {"NAME": home / "test.sqlite3"},
    }


def _cluster_url(name: str, schemes: Sequence[str], driver: str) -> str:
    url = text(name)
    if not url:
        return ""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and "://" in url and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadVariable(
            name,
            f"Must look like {schemes[0]}://user:password@host:port/database, "
            "with special characters percent-encoded.",
        )
    if not find_spec(driver):
        raise BadVariable(name, "Needs LAV's `cluster` extra: uv run --extra cluster lav serve")
    return url
