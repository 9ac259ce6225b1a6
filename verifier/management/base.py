"""What LAV's commands share."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from verifier.core.errors import LavError
from verifier.management.terminal import printable
from verifier.services.runtime import Runtime, standalone
from verifier.storage.config.models import Installation

INTERRUPTED = 130


def migrate() -> None:
    """Brings the database up to date. It is quick when there is nothing to do."""
    with FileLock(settings.LAV_HOME / "migrate.lock"), _database_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        Installation.get()


@contextmanager
def _database_lock() -> Iterator[None]:
    """Workers on different machines share no file to lock."""
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('lav migrate'))")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(hashtext('lav migrate'))")


class AsyncCommand(BaseCommand):
    """A command that works with or without a running server."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    async def run(self, runtime: Runtime, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        async def main() -> None:
            async with standalone() as runtime:
                await self.run(runtime, **options)

        migrate()
        try:
            asyncio.run(main())
        except LavError as error:
            raise CommandError(printable(str(error))) from None
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
