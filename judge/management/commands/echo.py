from argparse import ArgumentParser
from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from tqdm import tqdm

from judge.batches import FileRunner
from judge.checking import checked_tau, judge_target
from judge.files import ROLES, read_cases
from judge.labels import STAGE_LABELS
from judge.results import result_of, text_table
from judge.tally import Tally
from verifier.core.runs.run import TITLE_LENGTH
from verifier.management.base import AsyncCommand
from verifier.management.columns import add_column_arguments, read_aloud
from verifier.management.terminal import printable, say
from verifier.services.runtime import Runtime
from verifier.storage.files.jsonl import json_lines
from verifier.storage.files.problems import place_of
from verifier.storage.files.reading import name_of, read_bytes

_CHART_WIDTH = 30


class Command(AsyncCommand):
    help = (
        "Ranks the empathetic replies in each row of a file, and names the stage to redo.\n"
        "Running the same command again resumes a file that is unfinished."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="JSONL, CSV or .xlsx: user and candidates")
        parser.add_argument("--model", help="the judge: model, model@route or local")
        parser.add_argument("--provider", help="the judge's route")
        parser.add_argument("--tau", type=float, help="gate threshold, 0 to 1, for rows with none")
        parser.add_argument("--json", action="store_true", help="print a JSON object for each row")
        parser.add_argument("--fresh", action="store_true", help="start over, rather than resume")
        add_column_arguments(parser, ROLES)

    async def run(self, runtime: Runtime, **options: Any) -> None:
        config, path = runtime.config.current, options["file"]
        tau, columns = checked_tau(config, options["tau"]), dict(options["column"])
        cases = read_aloud(partial(read_cases, read_bytes(path), tau, columns))
        if options["dry_run"]:
            return
        target = judge_target(config, options["model"], options["provider"])
        runner = await FileRunner.for_table(
            runtime, name_of(path), cases, target, "cli", fresh=options["fresh"]
        )
        await self._judge(runner, as_json=options["json"])
        tally = runner.tally
        if tally.replies:
            say(_chart(tally))
        if runner.batch.state != "done" or runner.failure:
            raise CommandError(printable(str(runner.failure or "It was stopped.")))
        if cases.problems or tally.failed_replies:
            raise CommandError(
                f"Unreadable rows: {len(cases.problems)}. "
                f"Replies not judged: {tally.failed_replies}."
            )

    async def _judge(self, runner: FileRunner, *, as_json: bool) -> None:
        """Rows end in any order, and are printed in the file's."""
        total, pending = runner.batch.total, set(runner.open_rows)
        for index in runner.results.keys() - pending:
            runner.examples[index] = await runner.judgment_of(index) or runner.examples[index]
        if done := total - len(pending):
            say(f"{done} of {total} rows are already done. --fresh starts over.")
        unprinted = deque(range(total))

        def print_ready() -> None:
            while unprinted and unprinted[0] not in pending:
                if (index := unprinted.popleft()) in runner.results:
                    with tqdm.external_write_mode():
                        self.stdout.write(_printed(runner, index, as_json=as_json))
                        self.stdout.flush()

        def on_row(index: int) -> None:
            pending.remove(index)
            print_ready()
            progress.update()

        try:
            with tqdm(total=total, initial=done, unit="row", disable=None, leave=False) as progress:
                await runner.run(on_row=on_row)
        finally:
            pending.clear()
            print_ready()
            if (left := len(runner.open_rows)) and runner.stores_content:
                say(f"{left} rows are left or met an outage. Run the same command to resume.")


def _printed(runner: FileRunner, index: int, *, as_json: bool) -> str:
    case = runner.examples[index]
    result = result_of(case, runner.results[index].run)
    if as_json:
        return json_lines([result]).decode()
    place = place_of(case.line or 0, runner.batch.unit, case.label)
    title = " ".join(case.user.split())[:TITLE_LENGTH]
    return printable(f"{place}: {title}\n{text_table(result)}\n\n")


def _chart(tally: Tally) -> str:
    lines = [f"Weakest stage (rows: {tally.done}, replies: {tally.replies})"]
    for stage, count in tally.stages.items():
        bar = "#" * round(_CHART_WIDTH * count.total / tally.replies)
        closed = f" ({count.closed} closed the gate)" if count.closed else ""
        lines.append(f"{STAGE_LABELS[stage]!s:<13}{bar:<{_CHART_WIDTH}} {count.total}{closed}")
    return "\n".join(lines)
