"""The git work of `lav attempt`. Only `apply` touches the user's files, and nothing their index."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from verifier.core.errors import LavError
from verifier.services.worktrees.caller import caller

#: Set inside a git hook, they would point every command at the user's own checkout.
GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_OPTIONS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false")
_IDENTITY = ("-c", "user.name=LAV", "-c", "user.email=lav@localhost")


class GitError(LavError):
    pass


def git(
    folder: Path, *arguments: str | Path, variables: Mapping[str, str] = {}, worst: int = 0
) -> bytes:
    """`worst` is the highest exit status that is no failure."""
    environment = {k: v for k, v in caller().environment.items() if k not in GIT_LOCATIONS}
    try:
        done = subprocess.run(
            ["git", *(word for option in _OPTIONS for word in ("-c", option)), *arguments],
            cwd=folder,
            env=environment | dict(variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            umask=caller().umask,
            start_new_session=True,  # Ctrl-C must not stop it halfway
        )
    except OSError as error:
        raise GitError(detail=f"git cannot be run: {error}") from None
    if not 0 <= done.returncode <= worst:
        raise GitError(detail=done.stderr.decode(errors="replace").strip())
    return done.stdout


def _line(folder: Path, *arguments: str | Path, variables: Mapping[str, str] = {}) -> str:
    return (
        git(folder, *arguments, variables=variables).decode(errors="surrogateescape").rstrip("\n")
    )


@dataclass(frozen=True)
class Start:
    head: str
    files: str  # a tree of the working files, untracked ones included


@dataclass(frozen=True)
class Repository:
    root: Path
    git_folder: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        try:
            root = _line(folder, "rev-parse", "--show-toplevel")
        except GitError as error:
            raise GitError("`lav attempt` needs a git repository.", detail=str(error)) from None
        return cls(Path(root), Path(_line(folder, "rev-parse", "--absolute-git-dir")))

    def start(self, index: Path) -> Start:
        """`index` is a file that may be written."""
        with suppress(FileNotFoundError):  # a new repository has none
            shutil.copy2(self.git_folder / "index", index)
        files = self.tree_of(self.root, index)
        try:
            head = _line(self.root, "rev-parse", "--verify", "HEAD")
        except GitError:  # no commit yet, and a worktree needs one
            empty = _line(self.root, "mktree")
            head = _line(self.root, *_IDENTITY, "commit-tree", "--no-gpg-sign", "-m", "-", empty)
        return Start(head, files)

    def add_worktree(self, folder: Path, start: Start, index: Path) -> None:
        """Uncommitted work stays uncommitted there. `index` is set up for `tree_of`."""
        git(self.root, "worktree", "add", "--detach", "--no-checkout", folder, start.head)
        git(folder, "read-tree", "--reset", "-u", "--no-recurse-submodules", start.files)
        shutil.copy2(Path(_line(folder, "rev-parse", "--absolute-git-dir")) / "index", index)
        git(folder, "reset", "--quiet", "--no-recurse-submodules")

    def remove_worktree(self, folder: Path) -> None:
        # Deleted first, since git refuses to remove a worktree that an agent has damaged.
        for parent, folders, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in folders):
                if not (inner.is_symlink() or os.access(inner, os.W_OK | os.X_OK)):
                    inner.chmod(0o700)  # build tools leave read-only caches
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(GitError):
            git(self.root, "worktree", "remove", "--force", "--force", folder)

    def tree_of(self, folder: Path, index: Path) -> str:
        """The files in `folder` that git does not ignore, whatever has been committed there."""
        variables = {
            "GIT_DIR": str(self.git_folder),
            "GIT_WORK_TREE": str(folder),
            "GIT_INDEX_FILE": str(index),
        }
        # A file that git cannot take, such as a nested repository with no commit, is left out.
        git(folder, "add", "--all", "--ignore-errors", variables=variables, worst=1)
        return _line(folder, "write-tree", variables=variables)

    def patch(self, before: str, after: str, *, binary: bool) -> bytes:
        options = ["--binary"] if binary else []
        return git(self.root, "diff-tree", "-r", "-p", "-M", *options, before, after)

    def apply(self, patch: Path) -> None:
        """All of it or, raising GitError, none."""
        git(self.root, "apply", "--whitespace=nowarn", patch)
