"""What `lav select` and `lav attempt` share: the verifier's options, and the printed ranking."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from tqdm import tqdm

from verifier.core.attempts.ranking import shown_in
from verifier.core.figures import score
from verifier.core.pipeline.jobs import Job
from verifier.core.pipeline.selection import select
from verifier.core.runs.record import RunRecord
from verifier.management.terminal import printable, say
from verifier.services.live.command_reporter import running_server
from verifier.services.runtime import Runtime
from verifier.storage.history.labels import explain


def add_judging_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--verifier", metavar="MODEL", help="the model that judges")
    parser.add_argument("--criteria", help="a preset's name, or your own words")


def judging_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {"criteria": options["criteria"]}
    if options["verifier"]:
        chosen |= {"verifierModel": options["verifier"], "verifierProvider": ""}
    return chosen


async def judge(runtime: Runtime, job: Job) -> RunRecord:
    say(f"Ranking {len(job.sources)} attempts with {job.verifier.model}")
    with tqdm(bar_format="{desc} [{elapsed}]", leave=False, disable=None) as status:
        job.listeners.append(
            lambda record, _: status.set_description_str(f"{record.verifier_calls} verdicts")
        )
        return await select(runtime.engine, job)


def ranking_text(record: RunRecord) -> str:
    shown = shown_in(record)
    width = max(len(each.fitted.attempt.name) for each in shown)
    lines = []
    for place, index in enumerate(record.ranking, 1):
        fitted, reward = shown[index].fitted, record.scores[index]
        attempt, notes = fitted.attempt, list(map(str, shown[index].defects))
        if attempt.check and attempt.check.passed:
            notes.insert(0, "It passed the check.")
        if fitted.kept_tokens < fitted.total_tokens:
            notes.append(f"Cut from {fitted.total_tokens:,} to {fitted.kept_tokens:,} tokens.")
        given = "-" if reward is None else score(reward)
        lines.append(f"{place:>2}. {attempt.name:<{width}}  {given:>4}  {' '.join(notes)}".rstrip())
    server = running_server()
    page = f"/runs/{record.id}/"
    link = server.url.rstrip("/") + page if server else f"With `lav serve`, it is at {page}"
    return printable("\n".join([*lines, "", *filter(None, [explain(record), record.error]), link]))
