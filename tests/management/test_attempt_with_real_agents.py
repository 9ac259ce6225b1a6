"""`lav attempt` with real agents that talk through LAV. Opt in as CONTRIBUTING.md says."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.clients.agents import CLAUDE_CODE, DSH, OPT_IN
from tests.support.provider import Answer

EDIT = 'echo "quality=$((LAV_ATTEMPT * 6))" > cart.txt; echo wrote-$((1 + 1))'
AGENTS = {
    "Bash": replace(CLAUDE_CODE, arguments="--allowedTools=Bash --print"),
    "bash": DSH,
}


@pytest.mark.parametrize("shell_tool", AGENTS)
async def test_the_best_attempt_is_applied_and_no_step_is_sampled_twice(
    start_lav, provider, tmp_path, monkeypatch, shell_tool
):
    def model(call):
        if b"wrote-2" in call.raw or not call.body.get("tools"):
            return "Finished."
        return Answer(tool_calls=[(shell_tool, {"command": EDIT, "description": "Fix the cart"})])

    agent, lav, provider.candidates = AGENTS[shell_tool].require(), start_lav(), model
    project, wrapper = tmp_path / "project", tmp_path / "bin" / agent.program
    project.mkdir()
    wrapper.parent.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)  # noqa: ASYNC221
    # The snippet's command finds this first, so the agent gets its usual set-up.
    command = [sys.executable, str(lav.manage), "attempt", "-n2", "--check", "test -s cart.txt"]
    command += ["--apply", "--task=Fix the cart", "--"]
    command.append(shutil.which(agent.program, path=os.environ[OPT_IN]))
    variables = [f"{name}={value}" for name, value in lav.env.items() if name.startswith("LAV_")]
    wrapper.write_text(f'#!/bin/sh\nexec env {shlex.join(variables + command)} "$@"\n')
    wrapper.chmod(0o700)
    monkeypatch.setenv(OPT_IN, str(wrapper.parent), prepend=os.pathsep)

    status, output = await agent.run(lav.url, tmp_path, "Fix the cart")
    assert (status, "Applied attempt 2" in output) == (0, True), output
    assert (project / "cart.txt").read_text() == "quality=12\n"
    steps = [run for run in lav.http.get("/api/runs").json()["runs"] if run["origin"] == "gateway"]
    assert {run["reason"] for run in steps} - {"housekeeping"} == {"attempt"}
