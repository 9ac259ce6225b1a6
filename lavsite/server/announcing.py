"""Tells people, systemd and LAV's other commands where the server is."""

import json
import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings

from lavsite import environment
from lavsite.home import write_private
from verifier.storage.config.snapshot import Config
from verifier.web.settings.own_cards import request_cost

log = logging.getLogger(__name__)


def banner(url: str, config: Config) -> str:
    chosen, default = config.settings, config.routes.default
    rows = {
        "Dashboard": f"{url}/",
        "Base URL": f"{url}/v1   (Anthropic clients: {url})",
        "Provider": f"{default.name}, {default.url}"
        if default
        else "none yet. The model `local` runs on this machine; add others under Settings.",
        "Settings": " ".join(
            f"{key}={json.dumps(value).strip(chr(34))}"
            for key, value in chosen.by_key().items()
            if key in ("enabled", "numCandidates", "repeats", "pivots", "schedule")
            or (key in config.saved and key != "criteria")
        ),
        "Cost": request_cost(chosen),
        "Data": str(settings.LAV_HOME),
        "Config": settings.LAV_CONFIG,
        "Access": _access(),
    }
    lines = [f"  {label:<10} {value}" for label, value in rows.items() if value]
    return "\n".join(["LAV is ready. Ctrl-C stops it.", "", *lines, "", ""])


def _access() -> str:
    if not settings.LAV_TOKEN:
        return "this machine only."
    if environment.text("LAV_TOKEN"):
        return "needs LAV_TOKEN."
    return f"open to other machines, so it needs this token: {settings.LAV_TOKEN}"


def notify_systemd() -> None:
    """With `Type=notify`, a restart then returns only when the worker serves again."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, suppress(OSError):
            manager.sendto(b"READY=1", re.sub("^@", "\0", address))


@contextmanager
def advertised(url: str) -> Iterator[None]:
    """Keeps server.json in the data folder, by which commands find this server."""
    path = settings.LAV_HOME / "server.json"
    content = json.dumps({"url": url, "token": settings.LAV_TOKEN, "pid": os.getpid()})
    try:
        write_private(path, content)
    except OSError as error:
        log.warning("Runs of commands will not show live. Cannot write %s: %s", path, error)
    try:
        yield
    finally:
        with suppress(OSError):
            if path.read_text(encoding="utf-8") == content:  # else another worker's
                path.unlink()
