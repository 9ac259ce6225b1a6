"""Tells the runs that are still going from those whose process died."""

import os
import socket
from datetime import timedelta

import psutil
from django.utils import timezone

from verifier.storage.history.models import StoredRun

SILENCE = timedelta(seconds=15)


def this_process() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def has_exited(owner: str) -> bool:
    """Known only of a process on this machine."""
    host, _, pid = owner.rpartition(":")
    return host == socket.gethostname() and not psutil.pid_exists(int(pid))


def watch_owners() -> None:
    """Renews the heartbeat of this process's runs, and marks runs without one as interrupted.

    A run that is marked by mistake is corrected when its owner stores its end.
    """
    now = timezone.now()
    running = StoredRun.objects.filter(outcome="running")
    for owner in set(running.values_list("owner", flat=True)):
        runs = running.filter(owner=owner)
        if owner == this_process():
            runs.filter(created__gte=_STARTED).update(heartbeat=now)
        if not has_exited(owner):
            runs = runs.filter(heartbeat__lt=now - SILENCE)
        runs.update(outcome="interrupted", heartbeat=None)


# A container's server gets the same process id after each restart.
_STARTED = timezone.now()
