import asyncio
import secrets
import shlex
import shutil
import signal
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from tqdm import tqdm

from verifier.core.attempts.attempt import Attempt
from verifier.core.attempts.ranking import attempts_job
from verifier.core.errors import InvalidRequest
from verifier.core.runs.record import RunRecord
from verifier.core.settings.groups import MAX_CANDIDATES
from verifier.management.base import INTERRUPTED, AsyncCommand
from verifier.management.ranking import add_judging_arguments, judge, judging_settings, ranking_text
from verifier.management.terminal import say
from verifier.services.jobs import settings_with
from verifier.services.past_sessions import verifier_beside
from verifier.services.runtime import Runtime
from verifier.services.worktrees.repository import GitError, Repository
from verifier.services.worktrees.trials import Plan, run_trials


class Command(AsyncCommand):
    help = "Runs an agent several times, each in its own git worktree, and ranks the results."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("command", nargs="+", metavar="COMMAND", help="the agent's command, after --")
        add("-n", type=int, default=3, help="how many attempts (default: 3)")
        add("--task", metavar="TEXT", help="by default, the command's longest phrase")
        add("--setup", metavar="CMD", default="", help="runs first in each worktree")
        add("--check", metavar="CMD", default="", help="runs last in each; status 0 is a pass")
        add(
            "--timeout", type=float, default=3600, metavar="SECONDS", help="for each command (3600)"
        )
        add_judging_arguments(parser)
        add("--apply", action="store_true", help="apply the best patch to your files")
        add("--best-of-n", action="store_true", help="let the gateway judge the agent's steps too")

    async def run(self, runtime: Runtime, **options: Any) -> None:
        # All that can be wrong is found before any agent is paid for.
        plan, task = _plan(options), _task(options)
        chosen = settings_with(runtime, "", judging_settings(options))
        verifier = verifier_beside(runtime, chosen, [])
        await runtime.llm.ensure_ready(verifier, wait=True)
        try:
            with _cancelled_by_a_signal():
                attempts = await _run_showing_progress(plan)
                record = await judge(runtime, attempts_job(verifier, chosen, attempts, "cli", task))
        except asyncio.CancelledError:
            message = f"Stopped. The patches so far are in {plan.results}"
            raise CommandError(message, returncode=INTERRUPTED) from None
        self.stdout.write(ranking_text(record))
        self._conclude(plan, record, attempts, apply=options["apply"])

    def _conclude(
        self, plan: Plan, record: RunRecord, attempts: list[Attempt], apply: bool
    ) -> None:
        assert record.winner is not None
        best, patch = attempts[record.winner], plan.patch_file(record.winner + 1)
        self.stdout.write(f"\nEvery attempt's patch and logs are in {plan.results}")
        if best.patch:
            command = shlex.join(["git", "-C", str(plan.repository.root), "apply", str(patch)])
            objection = _objection(best, record)
            if apply and not objection:
                try:
                    plan.repository.apply(patch)
                except GitError as error:
                    say(str(error))
                    objection = "The patch no longer fits your files."
                else:
                    self.stdout.write(f"Applied {best.name}. To undo that: {command} --reverse")
                    return
            self.stdout.write(f"To apply {best.name}: {command}")
        else:
            objection = "No attempt changed anything."
        if objection:
            raise CommandError(f"{objection} Your files are as they were.")


def _objection(best: Attempt, record: RunRecord) -> str:
    """Why the best attempt is not good enough to apply."""
    if best.check:
        return "" if best.check.passed else "No attempt that changed anything passed the check."
    if best.crashed:
        return "Every attempt that changed anything crashed or was stopped."
    return "" if record.outcome == "selected" else "There was neither a verdict nor a check."


def _plan(options: dict[str, Any]) -> Plan:
    here = Path.cwd().resolve()
    repository, program = Repository.around(here), options["command"][0]
    if not 0 < options["n"] <= MAX_CANDIDATES:
        raise InvalidRequest({"-n": f"Must be from 1 to {MAX_CANDIDATES}."})
    if not options["timeout"] > 0:
        raise InvalidRequest({"--timeout": "Must be above 0."})
    if not (options["setup"] or shutil.which(program)):  # a setup may install it
        raise InvalidRequest({program: "No such program."})
    name = f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    return Plan(
        repository=repository,
        folder=here.relative_to(repository.root),
        command=options["command"],
        count=options["n"],
        setup=options["setup"],
        check=options["check"],
        seconds=options["timeout"],
        best_of_n=options["best_of_n"],
        results=settings.LAV_HOME.resolve() / "attempts" / name,
    )


def _task(options: dict[str, Any]) -> str:
    phrases = [word for word in options["command"][1:] if " " in word.strip() or not word.isascii()]
    if task := (options["task"] or "").strip() or max(phrases, key=len, default=""):
        return str(task)
    raise InvalidRequest({"--task": "Give the task as text. The command holds no phrase."})


@contextmanager
def _cancelled_by_a_signal() -> Iterator[None]:
    """Only by the first, and none counts afterwards, so the cleaning up is never broken off."""
    loop, task, is_armed = asyncio.get_running_loop(), asyncio.current_task(), True

    def cancel() -> None:
        nonlocal is_armed
        if task and is_armed:
            task.cancel()
        is_armed = False

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda *_: is_armed and loop.call_soon_threadsafe(cancel))
    try:
        yield
    finally:
        is_armed = False


async def _run_showing_progress(plan: Plan) -> list[Attempt]:
    say(f"Running {plan.count} attempts. Their logs are in {plan.results}")
    states: dict[int, str] = {}
    with tqdm(bar_format="{desc} [{elapsed}]", leave=False, disable=None) as status:

        def on_state(number: int, state: str) -> None:
            say(f"Attempt {number}: {state}")
            states[number] = state
            running = sum(state.endswith("running") for state in states.values())
            status.set_description_str(f"{running} of {plan.count} running")

        async def keep_time() -> None:
            while True:
                await asyncio.sleep(1)
                status.refresh()

        clock = asyncio.create_task(keep_time())
        try:
            return await run_trials(plan, on_state)
        finally:
            clock.cancel()
