"""Logs on stderr: a line of text for people, or of JSON for collectors."""

import json
import logging
import queue
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from logging.handlers import QueueHandler
from threading import Thread
from typing import TYPE_CHECKING, Any

from django.db import InterfaceError, OperationalError

if TYPE_CHECKING:
    from verifier.core.runs.record import RunRecord

BACKLOG = 10_000
REPEAT_SECONDS = 60
_OWN_LOGGERS = ("lavsite", "verifier", "judge")
_TRACE_EXPORTER = "opentelemetry.exporter.otlp.proto.http.trace_exporter"

log = logging.getLogger("lavsite.runs")
_stderr = logging.StreamHandler()


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    run = {"run": record.run} if hasattr(record, "run") else {}
    return run | getattr(record, "fields", {})


class _Formatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        # A database that is down is no bug, and any code may be the one to meet it.
        if isinstance(ei[1], OperationalError | InterfaceError):
            return f"{ei[0].__name__}: {ei[1]}"
        return super().formatException(ei)


class TextFormatter(_Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno <= logging.INFO else f"{record.levelname} "
        # JSON's quoting keeps a client's model name from forging a line or moving the cursor.
        fields = "".join(
            f" {name}={json.dumps(value)}" for name, value in _fields(record).items() if value != ""
        )
        return f"{self.formatTime(record, '%H:%M:%S')} {level}{record.message}{fields}"


class JsonFormatter(_Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


class Unrepeated(logging.Filter):
    """Lets each kind of message through once a minute."""

    def __init__(self) -> None:
        self._due: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        now = time.monotonic()
        if now < self._due.get(record.msg, now):
            return False
        self._due[record.msg] = now + REPEAT_SECONDS
        return True


def configure(options: Mapping[str, str]) -> None:
    _stderr.setFormatter(JsonFormatter() if options["format"] == "json" else TextFormatter())
    logging.root.addHandler(_stderr)
    for name in _OWN_LOGGERS:
        logging.getLogger(name).setLevel(options["level"].upper())
    logging.getLogger("django").setLevel(logging.WARNING)
    # Every 400 and 404 would be a warning.
    logging.getLogger("django.request").setLevel(logging.ERROR)
    # It prints a traceback each second while Redis is down, which LAV reports once.
    logging.getLogger("channels_redis").setLevel(logging.CRITICAL)
    # It alone says why PostgreSQL cannot be reached, but several times a second.
    logging.getLogger("psycopg.pool").addFilter(Unrepeated())
    # It would report each try of each batch while a collector is down.
    logging.getLogger(_TRACE_EXPORTER).addFilter(Unrepeated())


def log_run(record: "RunRecord") -> None:
    """Leaves out the error's text, in which a provider may quote the request."""
    level = {
        "passthrough": logging.DEBUG,
        "fallback": logging.WARNING,
        "failed": logging.WARNING,
    }.get(record.outcome, logging.INFO)
    if log.isEnabledFor(level):
        fields = {
            "outcome": record.outcome,
            "reason": record.reason,
            "origin": record.origin,
            "route": record.route,
            "model": record.model[:200],
            "candidates": len(record.candidates),
            "verifier_calls": record.verifier_calls,
            "tokens": record.usage.total,
            "seconds": record.duration,
        }
        log.log(level, "Run finished", extra={"run": record.id, "fields": fields})


class _Dropping(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            super().enqueue(record)


@contextmanager
def written_in_background() -> Iterator[None]:
    """A paused terminal or an unread pipe then loses log lines instead of stopping the server."""
    records = queue.Queue[logging.LogRecord | None](BACKLOG)

    def write() -> None:
        for record in iter(records.get, None):
            with suppress(OSError):
                print(record.msg, file=_stderr.stream, flush=True)

    handler = _Dropping(records)
    handler.setFormatter(_stderr.formatter)
    writer = Thread(target=write, name="logs", daemon=True)
    writer.start()
    logging.root.removeHandler(_stderr)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        logging.root.addHandler(_stderr)
        with suppress(queue.Full):
            records.put_nowait(None)
        writer.join(timeout=1)
