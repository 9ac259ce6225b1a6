from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from tqdm import tqdm

from judge.batches import Batch, Tally
from judge.checking import checked_tau, judge_target
from judge.files import read_cases
from judge.judging import EchoRun
from judge.labels import STAGE_LABELS
from judge.results import result_of, text_table
from verifier.management.base import AsyncCommand
from verifier.management.terminal import printable, say
from verifier.services.runtime import Runtime
from verifier.storage.files.jsonl import json_lines
from verifier.storage.files.reading import name_of, read_bytes

_CHART_WIDTH = 30


class Command(AsyncCommand):
    help = "Ranks the empathetic replies in each row of a file, and names the stage to redo."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="JSONL or CSV with user and candidates")
        parser.add_argument("--model", help="the judge: model, model@route or local")
        parser.add_argument("--provider", help="the judge's route")
        parser.add_argument("--tau", type=float, help="gate threshold, 0 to 1, for rows with none")
        parser.add_argument("--json", action="store_true", help="print a JSON object for each row")

    async def run(self, runtime: Runtime, **options: Any) -> None:
        config = runtime.config.current
        target = judge_target(config, options["model"], options["provider"])
        cases = read_cases(read_bytes(options["file"]), checked_tau(config, options["tau"]))
        for problem in cases.problems:
            say(str(problem))
        await runtime.llm.ensure_ready(target, wait=True)
        batch = Batch(runtime, name_of(options["file"]), cases, target, "cli")
        # Rows end in any order, and are printed in the file's.
        places = {id(case): place for place, case in enumerate(cases.rows)}
        ended: dict[int, EchoRun] = {}
        printed = 0

        def show(row: EchoRun) -> None:
            nonlocal printed
            ended[places[id(row.judgment)]] = row
            while printed in ended:
                with tqdm.external_write_mode():
                    self.stdout.write(_printed(ended.pop(printed), as_json=options["json"]))
                    self.stdout.flush()
                printed += 1
            progress.update()

        with tqdm(total=len(cases.rows), unit="row", disable=None, leave=False) as progress:
            await batch.judge(show)
        say(_chart(batch.tally))
        if cases.problems or batch.tally.failed_replies:
            raise CommandError(
                f"Unreadable rows: {len(cases.problems)}. "
                f"Replies not judged: {batch.tally.failed_replies}."
            )


def _printed(row: EchoRun, *, as_json: bool) -> str:
    result = result_of(row.judgment, row.record.id)
    if as_json:
        return json_lines([result]).decode()
    return printable(f"Line {row.judgment.line}: {row.record.title}\n{text_table(result)}\n\n")


def _chart(tally: Tally) -> str:
    lines = [f"Weakest stage (rows: {tally.done}, replies: {tally.replies})"]
    for stage, count in tally.stages.items():
        bar = "#" * round(_CHART_WIDTH * count.total / tally.replies)
        closed = f" ({count.closed} closed the gate)" if count.closed else ""
        lines.append(f"{STAGE_LABELS[stage]!s:<13}{bar:<{_CHART_WIDTH}} {count.total}{closed}")
    return "\n".join(lines)
