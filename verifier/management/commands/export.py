import os
import sys
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, get_args

from django.core.management import CommandError

from verifier.core.runs.record import Origin
from verifier.management.base import AsyncCommand
from verifier.services.runtime import Runtime
from verifier.storage.history.exports import FORMATS, export
from verifier.storage.history.filters import Filters

_FILTERS = {
    "session": "only this session's runs",
    "model": "only runs of this model",
    "kind": "tournament, progress, echo or echo-batch",
    "outcome": "selected, skipped, fallback, passthrough, failed, cancelled or interrupted",
    "reason": "why runs passed through or fell back, such as temperature_zero",
    "origin": f"{', '.join(get_args(Origin))} or all (default: all but eval)",
    "batch": "only the rows of this evaluation or upload",
    "key": "only the runs of this client key",
    "scores": "low: only runs in which every candidate scored low",
    "since": "the first day, as 2027-01-31",
    "until": "the last day",
    "tz": "the time zone of those days, such as Asia/Shanghai (default: UTC)",
}


class Command(AsyncCommand):
    help = "Writes history to standard output or a file, newest run first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--format",
            choices=FORMATS,
            help="jsonl: whole runs (the default); csv: a row for each (the default for a .csv "
            "file); eval: runs with your pick, for lav eval; pairs: chosen and rejected, for TRL",
        )
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write to this file")
        parser.add_argument(
            "-q", "--search", dest="q", metavar="WORDS", help="words in the prompt or the answers"
        )
        for name, description in _FILTERS.items():
            parser.add_argument(f"--{name}", help=description)

    async def run(self, runtime: Runtime, **options: Any) -> None:
        runs, path = Filters(options).runs(), options["output"]
        name = options["format"] or ("csv" if path and path.suffix.lower() == ".csv" else "jsonl")
        form = FORMATS[name]
        try:
            with ExitStack() as stack:
                output: BinaryIO = (
                    stack.enter_context(path.open("wb")) if path else sys.stdout.buffer
                )
                output.write(form.header)
                size = 0
                async for data in export(runs, form, runtime.config.current.prices):
                    size += output.write(data)
                output.flush()
                if not size:
                    self.stderr.write(str(form.why_empty))
        except BrokenPipeError:  # the reader has enough, as with `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:
            raise CommandError(f"Cannot write {path or 'the export'}: {error.strerror}.") from None
