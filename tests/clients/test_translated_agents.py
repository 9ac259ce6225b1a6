"""Claude Code and Codex on providers that serve only Chat Completions."""

import subprocess
import sys
from dataclasses import replace

import httpx
import pytest

from tests.clients.agents import CLAUDE_CODE, CODEX
from tests.core.wire.streams import assemble
from tests.support.provider import Answer, Raw, Refusal
from tests.support.small_model import small_model
from verifier.core.translation.streams import FrameSplitter
from verifier.core.wire.protocols import CHAT

PATCH = "*** Begin Patch\n*** Add File: sum.txt\n+杭州 and Oslo\n*** End Patch\n"
LLAMA_CPP = """
import sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.hostnames, params.port = sys.argv[1], ["127.0.0.1"], 0
params.n_ctx, params.n_parallel, params.n_predict, params.verbosity = 8192, 1, 200, 1
params.sampling.temp = 0
server = xllamacpp.Server(params)
print(server.listening_address, flush=True)
sys.stdin.read()
"""


@pytest.fixture(params=[CLAUDE_CODE, CODEX], ids=lambda agent: agent.client)
def agent(request):
    return request.param.require()


def with_options(agent, claude_code, codex):
    if agent is CODEX:
        return replace(agent, arguments=f"{agent.arguments} {codex}")
    return replace(agent, arguments=f"{claude_code} {agent.arguments}")


@pytest.mark.parametrize("enabled", [True, False], ids=["tournament", "pass-through"])
async def test_an_agent_finishes_a_task_of_several_steps(agent, lav, provider, tmp_path, enabled):
    project = tmp_path / "project"
    project.mkdir()
    (project / "a.txt").write_text("杭州", encoding="utf-8")
    (project / "b.txt").write_text("Oslo")
    if agent is CODEX:
        reads = [("exec_command", {"cmd": f"cat {name}.txt"}) for name in "ab"]
        write = ("apply_patch", {"input": PATCH})
    else:
        reads = [("Read", {"file_path": f"{project}/{name}.txt"}) for name in "ab"]
        write = ("Write", {"file_path": f"{project}/sum.txt", "content": "杭州 and Oslo\n"})

    def model(call):
        """Like DeepSeek, it wants its reasoning back."""
        turns = [turn for turn in call.body["messages"] if turn.get("tool_calls")]
        if not all(turn.get("reasoning_content") for turn in turns):
            return Refusal(400, "No reasoning.")
        steps = [
            Answer("Reading.", "Both at once.", reads),
            Answer("", "Now write.", [write]),
            Answer(f"Finished. quality={call.number % 20 + 1}", "That is all."),
        ]
        return steps[len(turns)]

    lav.set(enabled=enabled)
    provider.protocols, provider.candidates = ["chat"], model
    # Codex offers its custom tool only to a model that it knows.
    agent = with_options(agent, "--permission-mode=acceptEdits", "-m gpt-5.5 -s workspace-write")
    status, output = await agent.run(lav.url, tmp_path, "Join the two files.")
    assert (status, "Finished." in output) == (0, True), output
    assert (project / "sum.txt").read_text(encoding="utf-8") == "杭州 and Oslo\n"
    last = provider.candidate_calls[-1].body["messages"]
    first, second, _ = (turn["content"] for turn in last if turn["role"] == "tool")
    assert ("杭州" in first, "Oslo" in second) == (True, True)
    assert bool(provider.verdict_calls) == enabled


@pytest.fixture(scope="module")
def llama_cpp():
    """Its URL. The embedded model's server has too small a context for an agent."""
    command = [sys.executable, "-c", LLAMA_CPP, small_model()]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        yield server.stdout.readline().strip()
        server.kill()


async def test_an_agent_gets_a_reply_from_llama_cpp(agent, lav, provider, llama_cpp, tmp_path):
    async def forward(call):
        async with httpx.AsyncClient(timeout=180, trust_env=False) as http:
            response = await http.post(llama_cpp + call.path, content=call.raw)
        if response.is_error:
            return Refusal(response.status_code, response.content)
        return Raw([response.content], response.headers["content-type"])

    lav.set(enabled=False)
    provider.protocols, provider.candidates = ["chat"], forward
    # The agents' own instructions are longer than the model's context.
    (tmp_path / "brief.md").write_text("Answer briefly.")
    agent = with_options(
        agent,
        "--system-prompt='Answer briefly.' --tools=Read",
        f"-c model_instructions_file={tmp_path}/brief.md -c skills.include_instructions=false"
        " -c features.multi_agent=false -c features.goals=false",
    )
    status, output = await agent.run(lav.url, tmp_path, "What is the capital of France?")
    events = b"".join(provider.candidate_calls[-1].script.chunks)
    reply = assemble(CHAT, FrameSplitter().feed(events)).reply()
    assert reply.text.strip()
    assert (status, reply.text.strip() in output) == (0, True), output
