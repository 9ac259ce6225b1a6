"""Runs an agent's command several times at once, each in a git worktree of its own."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from verifier.core.attempts.attempt import Attempt, CheckResult, Step
from verifier.core.attempts.reading import read_attempt
from verifier.core.attempts.recognizing import FOLDER_PREFIX, marking_variables
from verifier.core.errors import InvalidRequest
from verifier.services.worktrees.caller import caller
from verifier.services.worktrees.processes import Processes
from verifier.services.worktrees.redirecting import Redirect, editable_folders
from verifier.services.worktrees.repository import GitError, Repository, Start

LONGEST_OUTPUT = 20_000_000  # bytes, from the end
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True)
class Plan:
    repository: Repository
    folder: Path  # where the commands run, relative to the repository
    command: Sequence[str]
    count: int
    setup: str
    check: str
    seconds: float  # for each command
    best_of_n: bool
    results: Path  # where patches and logs are kept

    def patch_file(self, number: int) -> Path:
        return self.results / f"{number}.patch"


#: Gets an attempt's number and what it is doing now.
OnState = Callable[[int, str], None]


async def run_trials(plan: Plan, on_state: OnState) -> list[Attempt]:
    """However it ends, it stops every process, saves the patches, and removes the worktrees."""
    editable = editable_folders(plan.repository.root, caller().environment)
    with ExitStack() as cleanup:
        scratch = _scratch_folder("lav-best-of-" if plan.best_of_n else FOLDER_PREFIX)
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        start = plan.repository.start(scratch / "index")
        plan.results.mkdir(parents=True)
        trials = [_Trial(plan, n, scratch, editable, on_state) for n in range(1, plan.count + 1)]
        for trial in trials:
            cleanup.callback(trial.close)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(trial.run(start)) for trial in trials]
    return [replace(t.result(), name=f"attempt {n}") for n, t in enumerate(tasks, 1)]


class _Trial:
    def __init__(
        self, plan: Plan, number: int, scratch: Path, editable: list[Path], on_state: OnState
    ) -> None:
        self._plan, self._number, self._on_state = plan, number, on_state
        self._repository = plan.repository
        self._worktree = scratch / str(number) / (plan.repository.root.name or "project")
        self._index = scratch / f"index-{number}"
        self._redirect = Redirect(plan.repository.root, self._worktree, editable)
        self._processes = Processes()
        self._before: str | None = None  # the files that the agent got, until its patch is saved

    async def run(self, start: Start) -> Attempt:
        try:
            return await self._run(start)
        except (GitError, OSError) as error:  # an agent may wreck its own worktree
            self._on_state(self._number, f"failed: {error}")
            return Attempt(patch="", output=str(error), crashed=True)

    def close(self) -> None:
        try:
            self._processes.end()
            with suppress(GitError, OSError):
                self._save_patch()
        finally:
            self._repository.remove_worktree(self._worktree)

    async def _run(self, start: Start) -> Attempt:
        plan = self._plan
        self._repository.add_worktree(self._worktree, start, self._index)
        (self._worktree / plan.folder).mkdir(parents=True, exist_ok=True)
        if plan.setup:
            passed, output = await self._stage("setup", self._redirect.text(plan.setup))
            if not passed:
                return Attempt(patch="", output=output, crashed=True)
        self._before = self._repository.tree_of(self._worktree, self._index)
        finished, output = await self._stage("agent", list(map(self._redirect.text, plan.command)))
        patch, check = self._save_patch(), None
        if plan.check:
            result = await self._stage("check", self._redirect.text(plan.check))
            check = CheckResult(plan.check, *result)
        await asyncio.to_thread(self._processes.end)
        steps = _steps_in(output)
        output = "" if steps else output
        return Attempt(steps=steps, patch=patch, output=output, check=check, crashed=not finished)

    async def _stage(self, name: str, command: str | Sequence[str]) -> tuple[bool, str]:
        """Whether it succeeded, and what it printed."""
        plan, folder = self._plan, self._worktree / self._plan.folder
        environment = self._redirect.environment(caller().environment, folder)
        environment["LAV_ATTEMPT"] = str(self._number)
        if name == "agent" and not plan.best_of_n:
            environment |= marking_variables(environment)
        log = plan.results / f"{self._number}.{name}.log"
        self._on_state(self._number, f"{name} is running")
        status = await self._processes.run(command, folder, environment, log, plan.seconds)
        ending = {None: f"was stopped after {plan.seconds:g} s", 0: "succeeded"}
        self._on_state(self._number, f"{name} {ending.get(status, f'failed with status {status}')}")
        # Without their own paths, equal attempts read alike and are judged as one.
        return status == 0, _printed(log).replace(str(self._worktree), ".")

    def _save_patch(self) -> str:
        """Returns it without binary data."""
        before, self._before = self._before, None
        if before is None:
            return ""
        after = self._repository.tree_of(self._worktree, self._index)
        whole = self._repository.patch(before, after, binary=True)
        self._plan.patch_file(self._number).write_bytes(whole)
        return self._repository.patch(before, after, binary=False).decode(errors="replace")


def _scratch_folder(prefix: str) -> Path:
    """Outside the checkout, where tools that search parent folders cannot find its files."""
    return Path(tempfile.mkdtemp(prefix=prefix)).resolve()


def _printed(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LONGEST_OUTPUT))
        return _COLOURS.sub("", file.read().decode(errors="replace")).strip()


def _steps_in(output: str) -> tuple[Step, ...]:
    """Claude Code and Codex can print their steps as JSON Lines."""
    try:
        return read_attempt(output).steps
    except InvalidRequest:
        return ()
