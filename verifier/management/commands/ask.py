import sys
from argparse import ArgumentParser
from typing import Any

from tqdm import tqdm

from verifier.core.errors import InvalidRequest
from verifier.core.figures import score
from verifier.core.pipeline.selection import select
from verifier.core.runs import events
from verifier.core.runs.record import RunRecord
from verifier.core.wire.conversation import Conversation
from verifier.management.base import AsyncCommand
from verifier.management.terminal import printable, say
from verifier.services.jobs import make_job
from verifier.services.runtime import Runtime
from verifier.storage.history.labels import explain


class Command(AsyncCommand):
    help = "Samples several answers to a prompt, and prints the best."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("prompt", help="the question; - reads it from standard input")
        parser.add_argument("--model", default="", help="model, model@route or local")
        parser.add_argument("--verifier", metavar="MODEL", help="the model that judges")
        parser.add_argument("-n", "--candidates", type=int, help="how many answers to sample")
        parser.add_argument("--criteria", help="a preset's name, or your own words")

    async def run(self, runtime: Runtime, **options: Any) -> None:
        prompt = sys.stdin.read() if options["prompt"] == "-" else options["prompt"]
        if not prompt.strip():
            raise InvalidRequest({"prompt": "Must not be blank."})
        overrides = {
            "enabled": True,
            "numCandidates": options["candidates"],
            "criteria": options["criteria"],
        }
        if options["verifier"]:
            overrides |= {"verifierModel": options["verifier"], "verifierProvider": ""}
        job = make_job(
            runtime,
            Conversation.of(prompt),
            origin="cli",
            model=options["model"],
            overrides=overrides,
        )
        for target in job.targets:
            await runtime.llm.ensure_ready(target, wait=True)
        say(
            f"{len(job.sources)} candidates from {job.record.model}, judged by {job.verifier.model}"
        )
        with tqdm(bar_format="{desc} [{elapsed}]", leave=False, disable=None) as status:
            job.listeners.append(lambda record, event: _show(status, record, event))
            record = await select(runtime.engine, job)
        assert record.winner is not None
        say(f"Candidate {record.winner + 1} wins. {explain(record)} Run {record.id}")
        answer = record.candidates[record.winner].text
        self.stdout.write(printable(answer) if sys.stdout.isatty() else answer)


def _between(record: RunRecord, verdict: int) -> str:
    return " against ".join(str(index + 1) for index in record.verdicts[verdict].candidates)


def _show(status: "tqdm[Any]", record: RunRecord, event: events.Event) -> None:
    match event:
        case events.CandidateCompleted(index=index):
            say(f"Candidate {index + 1} is complete: {record.candidates[index].length} characters")
        case events.CandidateFailed(index=index, failure=failure):
            say(f"Candidate {index + 1} failed. {failure}")
        case events.VerdictScored(index=index, rewards=rewards):
            say(f"{_between(record, index)}: {' to '.join(map(score, rewards))}")
        case events.VerdictFailed(index=index, failure=failure):
            say(f"{_between(record, index)} failed. {failure}")
    written = " / ".join(str(len(c.text) + len(c.reasoning)) for c in record.candidates)
    status.set_description_str(f"{written} characters, {record.verifier_calls} verdicts", False)
    status.update()
