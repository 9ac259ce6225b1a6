"""Runs a real agent once, set up by its snippet, with a scratch home and a dummy key."""

import asyncio
import os
import shlex
import shutil
from dataclasses import dataclass

import pytest

from verifier.web.playground.clients.snippets import snippets

#: Folders that hold the agents and their Node, separated as in PATH.
OPT_IN = "LAV_TEST_AGENTS"


@dataclass(frozen=True)
class Agent:
    name: str  # of its snippet
    client: str  # as LAV recognizes it
    program: str
    arguments: str
    config: str  # where the snippet goes, below the home; blank if it is the command
    quiet: tuple[str, ...]  # variables that turn off telemetry, updates and downloads
    tool_prefix: str
    makes_titles: bool = False

    async def run(self, origin, home, prompt, *, route="", token=""):
        """Returns its exit status and all that it printed."""
        path = f"{os.environ.get(OPT_IN, '')}{os.pathsep}{os.defpath}"
        code = next(
            s.code for s in snippets(origin, route, "model", bool(token)) if s.name == self.name
        )
        (home / "project").mkdir(parents=True, exist_ok=True)
        if self.config:
            (home / self.config).parent.mkdir(parents=True, exist_ok=True)
            (home / self.config).write_text(code)
        command = f"exec {self.program}" if self.config else f"exec env {code}"
        environment = {"PATH": path, "HOME": str(home), "PROVIDER_KEY": "dummy", "LAV_TOKEN": token}
        process = await asyncio.create_subprocess_shell(
            f"{command} {self.arguments} {shlex.quote(prompt)}",
            cwd=home / "project",
            env=environment | dict.fromkeys(self.quiet, "1"),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            output, _ = await asyncio.wait_for(process.communicate(), 200)
        finally:
            if process.returncode is None:
                process.kill()
        return process.returncode, output.decode()

    def require(self):
        if not shutil.which(self.program, path=os.environ.get(OPT_IN, "")):
            pytest.skip(f"Opt in by naming the folder of `{self.program}` in {OPT_IN}.")
        return self


DSH = Agent(
    "DeepSeek Harness",
    "dsh",
    "dsh",
    "--profile headless",
    ".dsh/cordis.patch.yml",
    ("DSH_TELEMETRY_DISABLED",),
    "mcp__lav__",
    makes_titles=True,
)
CLAUDE_CODE = Agent(
    "Claude Code",
    "claude-code",
    "claude",
    "--allowedTools=mcp__lav --print",
    "",
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"),
    "mcp__lav__",
)
CODEX = Agent(
    "Codex",
    "codex",
    "codex",
    "exec --skip-git-repo-check -c analytics.enabled=false -c check_for_update_on_startup=false"
    " -c features.plugins=false -c features.apps=false"
    " -c mcp_servers.lav.default_tools_approval_mode=approve",
    ".codex/config.toml",
    (),
    "mcp__lav.",
)
OPENCODE = Agent(
    "opencode",
    "opencode",
    "opencode",
    "run --pure",
    "project/opencode.json",
    (
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
        "npm_config_offline",
    ),
    "lav_",
    makes_titles=True,
)
AGENTS = (DSH, CLAUDE_CODE, CODEX, OPENCODE)
