import json
from argparse import ArgumentParser, ArgumentTypeError
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any, get_args

from channels.db import database_sync_to_async
from django.core.management import CommandError
from tqdm import tqdm

from verifier.core.settings.declaration import SETTINGS
from verifier.core.tournament.schedules import SCHEDULE_NAMES
from verifier.evaluation.attempts import read_folder
from verifier.evaluation.examples import Example, read_examples
from verifier.evaluation.grading.expected import Match
from verifier.evaluation.output import as_json, as_text
from verifier.evaluation.plan import COMPARABLE, Options
from verifier.evaluation.reading.roles import ROLES
from verifier.evaluation.runner import Runner
from verifier.management.base import AsyncCommand
from verifier.management.columns import add_column_arguments, read_aloud
from verifier.management.terminal import printable, say
from verifier.services.batches import ROWS_AT_ONCE
from verifier.services.runtime import Runtime
from verifier.storage.files.problems import place_of
from verifier.storage.files.reading import Table, name_of, read_bytes


class Command(AsyncCommand):
    help = (
        "Scores the verifier on a labelled file.\n"
        "Repeat --verifier, --criteria, --schedule or --set to compare. "
        "Running the same command again resumes it."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, help="JSONL, CSV or .xlsx; or a folder of labelled attempts")
        add("--verifier", action="append", metavar="MODEL", help="model, model@route or local")
        add("--criteria", action="append", help="a preset's name, or your own words")
        add("--schedule", action="append", help=", ".join(SCHEDULE_NAMES))
        add(
            "--set", action="append", type=_setting, metavar="KEY=VALUE", help=", ".join(COMPARABLE)
        )
        add("--model", default="", help="the model that generates candidates for rows without any")
        add("-n", "--candidates", type=int, metavar="N", help="how many candidates to generate")
        add("--match", choices=get_args(Match), default="auto", help="how answers are checked")
        add("--limit", type=_count, default=0, metavar="N", help="only the first N rows")
        add("--sample", type=_count, default=0, metavar="N", help="only N rows, drawn by the seed")
        add("--seed", type=int, help="shuffles the candidates and draws the sample")
        add("--concurrency", type=_count, default=ROWS_AT_ONCE, metavar="N", help="rows at once")
        add("--fresh", action="store_true", help="reuse nothing from earlier evaluations")
        add("--json", action="store_true", help="print the figures and each row's picks as JSON")
        add_column_arguments(parser, ROLES)

    async def run(self, runtime: Runtime, **options: Any) -> None:
        path = options["file"]
        table = read_aloud(partial(_read, path, options))
        if options["dry_run"]:
            return
        runner = await Runner.for_table(runtime, name_of(path.absolute()), table, _options(options))
        evaluation, cache = runner.batch, runner.cache
        done = evaluation.total - len(runner.open_rows)
        if done:
            say(f"{done} of {evaluation.total} rows are already done. --fresh starts over.")
        try:
            with tqdm(total=evaluation.total, initial=done, unit="row", disable=None) as bar:
                await runner.run(options["concurrency"], lambda index: bar.update())
        finally:
            say(f"Spent now: {cache.calls:,} calls, {cache.usage.total:,} tokens.")
            say(f"In the dashboard: /eval/{evaluation.id}/")
            if left := len(runner.open_rows):
                say(f"{left} rows are left or met an outage. Run the same command to resume.")
        prices = runtime.config.current.prices
        output = await database_sync_to_async(as_json)(evaluation, prices)
        output["spent"] = {"calls": cache.calls, "tokens": cache.usage.total}
        for row in output["failed_rows"]:
            say(f"{place_of(row['line'], evaluation.unit, row['id'])}: {row['message']}")
        if options["json"]:
            self.stdout.write(json.dumps(output))
        elif output["rows"]:
            self.stdout.write(printable("\n".join(as_text(output))))
        if failure := _failure(output):
            raise CommandError(printable(failure))


def _read(path: Path, options: dict[str, Any]) -> Table[Example]:
    if path.is_dir():
        return read_folder(path)
    return read_examples(read_bytes(path), options["match"], dict(options["column"]))


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError("must be a whole number from 1")
    return int(text)


def _setting(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not equals or key not in COMPARABLE:
        raise ArgumentTypeError(f"must be KEY=VALUE, with a key from: {', '.join(COMPARABLE)}")
    return key, SETTINGS[key].kind.parse(value)


def _options(given: dict[str, Any]) -> Options:
    settings = defaultdict(list, {key: given[key] or [] for key in ("criteria", "schedule")})
    for key, value in given["set"] or []:
        settings[key].append(value)
    plain = ("model", "candidates", "match", "seed", "limit", "sample", "fresh")
    return Options(
        verifiers=given["verifier"] or (), settings=settings, **{key: given[key] for key in plain}
    )


def _failure(output: dict[str, Any]) -> str:
    """Why a script must not take these figures for a measurement."""
    if output["state"] != "done":
        return str(output["error"] or "It was stopped from the dashboard.")
    if not output["rows"]:
        return "No row could be scored."
    for variant in output["variants"]:
        if variant["fallbacks"] and not variant["verdicts"]:
            return f"{variant['label']} gave no readable verdict. {variant['first_error']}"
    return ""
