import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from verifier.management.base import AsyncCommand
from verifier.management.ranking import add_judging_arguments, judge, judging_settings, ranking_text
from verifier.services.runtime import Runtime
from verifier.services.select import result_of, selection_job


class Command(AsyncCommand):
    help = "Ranks an agent's finished attempts at one task."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files",
            nargs="+",
            metavar="FILE",
            help="an ATIF trajectory, chat messages, a log of Claude Code or Codex, or a patch",
        )
        parser.add_argument(
            "--sessions", action="store_true", help="each FILE is the id of one of LAV's sessions"
        )
        parser.add_argument("--task", metavar="TEXT", help="by default, the one that they state")
        add_judging_arguments(parser)
        parser.add_argument("--json", action="store_true", help="print the reply of /api/select")

    async def run(self, runtime: Runtime, **options: Any) -> None:
        names = options["files"]
        given = {"sessions": names} if options["sessions"] else {"attempts": list(map(Path, names))}
        body = given | {"task": options["task"]} | judging_settings(options)
        record = await judge(runtime, await selection_job(runtime, body, "cli"))
        self.stdout.write(
            json.dumps(result_of(record)) if options["json"] else ranking_text(record)
        )
        if record.outcome != "selected":
            raise CommandError("There was no verdict, so this ranking is not the verifier's.")
