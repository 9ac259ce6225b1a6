import shlex
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import psutil
import pytest

from tests.support.provider import Refusal
from tests.support.waiting import until

BY_NUMBER = 'echo "quality=$((LAV_ATTEMPT * 5))" > cart.txt'


class Project:
    """A scratch repository with staged, unstaged, untracked and ignored files."""

    def __init__(self, lav, folder):
        self.root, self.scratch = folder / "my shop", folder / "tmp"
        self.root.mkdir()
        self.scratch.mkdir()
        self._manage = lav.manage
        self.env = lav.env | {"TMPDIR": str(self.scratch)}
        self.sh("git init -q && git config user.name Test && git config user.email test@localhost")
        self.sh("echo old > cart.txt; echo .venv > .gitignore; git add .; git commit -qm Start")
        self.sh("echo staged > staged.txt; git add .; echo edited > cart.txt; echo new > new.txt")
        self.sh("mkdir .venv; touch .venv/ignored")

    def sh(self, script):
        options = {"cwd": self.root, "env": self.env, "text": True}
        return subprocess.check_output(["sh", "-ec", script], **options)

    def state(self):
        return self.sh(
            "git status --short; git diff; git diff --cached; git for-each-ref; git worktree list;"
            f"ls -A {self.scratch}"
        )

    def start(self, *options, agent, folder="."):
        command = [sys.executable, self._manage, "attempt", "--task", "Fix the cart", *options]
        return subprocess.Popen(
            [*command, "--", "sh", "-c", agent],
            cwd=self.root / folder,
            env=self.env,
            umask=0o022,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def attempt(self, *options, **keywords):
        return finish(self.start(*options, **keywords))


def finish(process):
    output, _ = process.communicate(timeout=200)
    assert "Traceback" not in output, output
    return process.returncode, output


def results_of(output):
    return Path(output.partition("Their logs are in ")[2].partition("\n")[0])


def ranking_of(output):
    return [int(line.split()[2]) for line in output.splitlines() if line[2:12] == ". attempt "]


def is_running(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def project(lav, tmp_path):
    return Project(lav, tmp_path)


def test_attempts_start_from_the_working_tree_and_leave_it_untouched(project, provider):
    before = project.state()
    agent = f"cat cart.txt staged.txt new.txt made.txt; ls -d .venv 2>&-; {BY_NUMBER}"
    status, output = project.attempt("--setup", "echo set-up > made.txt", agent=agent)
    assert (status, ranking_of(output), project.state()) == (0, [3, 2, 1], before)
    assert (results_of(output) / "1.agent.log").read_text() == "edited\nstaged\nnew\nset-up\n"
    assert "-edited\n+quality=15" in provider.verdict_calls[0].prompt
    project.sh(output.partition("To apply attempt 3: ")[2])
    assert project.sh("cat cart.txt; ls") == "quality=15\ncart.txt\nnew.txt\nstaged.txt\n"


def test_apply_takes_the_best_that_passes_with_its_commits_and_binary_files(project, provider):
    index = project.sh("git ls-files --stage")
    agent = f"{BY_NUMBER}; printf '\\0\\1' > logo.bin; rm new.txt; git add .; git commit -qm Done"
    agent += "; git init -q nested"
    check = 'touch left-by-check; echo checked-$LAV_ATTEMPT; test "$LAV_ATTEMPT" != 3'
    status, output = project.attempt("--check", check, "--apply", agent=agent)
    assert (status, ranking_of(output)) == (0, [2, 1, 3])
    assert (
        project.sh("cat cart.txt logo.bin; ls")
        == "quality=10\n\0\1cart.txt\nlogo.bin\nstaged.txt\n"
    )
    assert project.sh("git ls-files --stage") == index
    assert (project.root / "cart.txt").stat().st_mode & 0o777 == 0o644
    prompt = provider.verdict_calls[0].prompt
    assert "checked-2" in prompt and "quality=15" not in prompt


@pytest.mark.parametrize(
    ("options", "agent", "reason"),
    [
        (["--check", "false"], BY_NUMBER, "passed the check"),
        ([], f"{BY_NUMBER}; exit 3", "crashed"),
        ([], "echo All done", "No attempt changed anything"),
        (["--setup", "false"], BY_NUMBER, "setup failed with status 1"),
        ([], 'rm -rf "$PWD"', "No attempt changed anything"),
    ],
)
def test_an_unsound_attempt_is_never_applied(project, options, agent, reason):
    before = project.state()
    status, output = project.attempt("-n2", "--apply", *options, agent=agent)
    assert (status, project.state()) == (1, before)
    assert reason in output


def test_nothing_is_applied_without_a_verdict_or_a_check(project, provider):
    provider.verifier, before = Refusal(401), project.state()
    status, output = project.attempt("-n2", "--apply", agent=BY_NUMBER)
    assert (status, project.state()) == (1, before)
    assert "To apply attempt 1: " in output


def test_a_patch_that_no_longer_fits_is_not_half_written(project, tmp_path):
    go = tmp_path / "go"
    wait = f"touch {go}.ready; until [ -e {go} ]; do sleep 0.1; done"
    process = project.start("-n1", "--apply", agent=f"{wait}; touch a.txt; {BY_NUMBER}")
    until(go.with_suffix(".ready").exists, 90)
    (project.root / "cart.txt").write_text("The user went on working\n")
    before = project.sh("git status --short; cat cart.txt")
    go.touch()
    status, output = finish(process)
    assert (status, project.sh("git status --short; cat cart.txt")) == (1, before)
    assert "no longer fits" in output


def hanging(folder):
    """It ignores SIGTERM, and has a child that has left both its parent and its session."""
    daemon = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(300)"
    return (
        f"trap '' TERM; {BY_NUMBER}; ({sys.executable} -c '{daemon}' > {folder}/daemon.pid &);"
        f"until [ -s {folder}/daemon.pid ]; do sleep 0.1; done; echo $$ > {folder}/agent.pid;"
        "while :; do sleep 1; done"
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_saves_the_patches_and_leaves_nothing_behind(project, tmp_path, stop):
    before = project.state()
    process = project.start("-n1", agent=hanging(tmp_path))
    until((tmp_path / "agent.pid").exists, 90)
    process.send_signal(stop)
    until(lambda: not is_running(tmp_path / "daemon.pid"))
    process.send_signal(stop)  # while it is cleaning up
    status, output = finish(process)
    assert (status, project.state()) == (130, before)
    assert "+quality=5" in (results_of(output) / "1.patch").read_text()
    assert not any(map(is_running, tmp_path.glob("*.pid")))


def test_a_hung_agent_is_stopped_and_ranks_last(project, tmp_path):
    agent = f'if [ "$LAV_ATTEMPT" = 2 ]; then {hanging(tmp_path)}; fi; {BY_NUMBER}'
    status, output = project.attempt("-n2", "--timeout", "5", agent=agent)
    assert (status, ranking_of(output)) == (0, [1, 2])
    assert not any(map(is_running, tmp_path.glob("*.pid")))


def test_a_check_tests_the_attempts_files_despite_an_editable_install(project):
    project.sh(
        f"mkdir src; echo 'TAX = 0' > src/shop.py; {sys.executable} -m venv --without-pip .venv"
    )
    packages = sysconfig.get_path("purelib", "venv", {"base": project.root / ".venv"})
    Path(packages, "shop.pth").write_text(str(project.root / "src"))
    project.env["PATH"] = f"{project.root}/.venv/bin:{project.env['PATH']}"
    source = shlex.quote(str(project.root / "src" / "shop.py"))
    check = f"python -c 'import shop; assert shop.TAX' && grep 20 {source}"
    status, output = project.attempt("-n1", "--check", check, agent="echo 'TAX = 20' > src/shop.py")
    assert status == 0, output


def test_commands_run_in_the_same_subfolder_with_the_users_own_environment(project):
    project.sh("rm -rf .git; git init -q; mkdir docs")
    agent = 'echo "$(basename "$PWD") ${DJANGO_SETTINGS_MODULE-unset} $(umask)" > where.txt'
    assert project.attempt("-n1", "--apply", agent=agent, folder="docs")[0] == 0
    assert project.sh("cat docs/where.txt") == "docs unset 0022\n"


def test_a_folder_that_is_no_repository_is_refused_before_anything_runs(project):
    project.sh("rm -rf .git")
    status, output = project.attempt(agent="touch ran")
    assert (status, list(project.scratch.iterdir())) == (1, [])
    assert "needs a git repository" in output
