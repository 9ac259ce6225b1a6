import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from lavsite.access.hosts import in_url, is_loopback, names_of
from lavsite.checks import check_file_can_serve
from lavsite.home import stored_secret
from lavsite.logs import written_in_background
from lavsite.server.announcing import advertised, banner, notify_systemd
from verifier.management.base import AsyncCommand, migrate
from verifier.services.runtime import get_runtime
from verifier.storage.config.snapshot import Config

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Command(BaseCommand):
    help = "Start the gateway and the dashboard."
    suppressed_base_arguments = AsyncCommand.suppressed_base_arguments

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host",
            default="127.0.0.1",
            help="the address to listen on (default: %(default)s); beyond loopback needs a token",
        )
        parser.add_argument(
            "--port", type=int, default=8787, help="0 picks a free one (default: %(default)s)"
        )

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        # Importing daphne installs its event loop, which `lav --help` has no use for.
        from twisted.internet.error import CannotListenError

        from lavsite.server.daphne import Server

        if not 0 <= port <= 65535:
            raise CommandError("--port must be from 0 to 65535.")
        address = open_to(host)
        migrate()
        check_file_can_serve(Config.load())
        connection.close()
        try:
            server = Server(address, port)
        except CannotListenError as error:
            raise CommandError(_explain(error.socketError, host, port)) from None
        url = f"http://{in_url(_EVERY_ADDRESS.get(address, address))}:{server.port}"

        @contextmanager
        def announced() -> Iterator[None]:
            with advertised(url):
                self.stdout.write(banner(url, get_runtime().config.current))
                self.stdout.flush()
                notify_systemd()
                yield

        with written_in_background():
            server.serve(announced)


def open_to(host: str) -> str:
    """The address to listen on. Lets in its names, behind a token if it is beyond loopback."""
    address = _resolve(host)
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host.lower(), *names_of(address)]
    if not is_loopback(address) and not settings.LAV_TOKEN:
        settings.LAV_TOKEN = stored_secret(settings.LAV_HOME / "token")
    return address


def _resolve(host: str) -> str:
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise CommandError(f"--host: {host!r} is not an address or a known name.") from None
    return str(min(found)[4][0])  # IPv4 first


def _explain(error: OSError, host: str, port: int) -> str:
    if error.errno == errno.EADDRINUSE:
        return (
            f"Port {port} is in use, perhaps by another LAV. "
            "Stop that program, or choose another port with --port (0 picks a free one)."
        )
    return f"Cannot listen on {host}, port {port}: {error.strerror}."
