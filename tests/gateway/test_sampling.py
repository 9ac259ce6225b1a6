"""Which of an agent's steps get a tournament, and when its calls start."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gateway.sdks import CHAT, PROMPT, both_ways, every_sdk
from tests.gateway.tools import offer
from tests.support.provider import Answer, Hang, Refusal
from tests.support.waiting import until

SHELL = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
BEST = "touch best # quality=19"


def shell(command, **fields):
    return Answer(tool_calls=[("bash", {"command": command})], **fields)


def first_then(first, others):
    """Only the first candidate keeps the client's seed."""
    return lambda call: first if call.body["seed"] == 1 else others


def step(lav, sdk=CHAT, after=(), **fields):
    """The run of a step that follows these shell commands."""
    turns = [{"role": "user", "content": PROMPT}]
    for number, command in enumerate(after):
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        made = {"id": f"c{number}", "type": "function", "function": function}
        turns.append({"role": "assistant", "tool_calls": [made]})
        turns.append({"role": "tool", "tool_call_id": made["id"], "content": "Done."})
    fields |= offer(sdk, bash=SHELL, write={}) | ({"messages": turns} if after else {})
    return lav.run(sdk.post(lav, seed=1, **fields).raise_for_status())


@every_sdk
@both_ways
def test_a_read_is_returned_at_once_and_kept_in_history(lav, provider, sdk, streamed):
    provider.candidates = first_then(shell("ls src"), Hang())
    run = step(lav, sdk, stream=streamed)
    assert (run["outcome"], run["reason"], run["winner"]) == ("skipped", "only_reads", 0)
    assert "ls src" in run["candidates"][0]["tool_calls"][0]["arguments"]
    assert (run["has_content"], provider.verdict_calls) == (True, [])


@pytest.mark.parametrize(
    ("sampling", "command", "reason", "effect"),
    [
        ("auto", "pytest", "", "run"),
        ("edits", "pytest", "only_runs", "run"),
        ("edits", "ls", "only_reads", "read"),
        ("edits", "rm a", "", "other"),
        ("always", "ls", "", "read"),
    ],
)
def test_each_mode_skips_its_own_steps(lav, provider, sampling, command, reason, effect):
    lav.set(sampling=sampling)
    provider.candidates = first_then(shell(f"{command} # quality=3"), shell(BEST))
    run = step(lav)
    assert (run["reason"], run["effect"], run["winner"]) == (reason, effect, 0 if reason else 1)


@pytest.mark.parametrize(
    "first",
    [
        shell("rm a # quality=3", delay=0.2),
        shell("ls # quality=3", finish="length"),
        Answer(tool_calls=[("bash", {"cmd": "ls"})]),
        Answer("All done. quality=3"),
        Refusal(500),
    ],
    ids=["slower write", "cut off", "fails its checks", "final answer", "error"],
)
@pytest.mark.parametrize("after", [("rm a",), ("ls",)], ids=["together", "held back"])
def test_only_a_sound_read_by_the_first_candidate_is_skipped(lav, provider, first, after):
    provider.candidates = first_then(first, shell("ls # quality=19"))
    run = step(lav, after=after)
    assert (run["outcome"], run["winner"], len(provider.candidate_calls)) == ("selected", 1, 3)


@pytest.mark.parametrize(
    ("after", "calls"),
    [([], 1), (["rm a", "ls"], 1), (["ls", "rm a"], 3), (["ls", "rm a"] * 6 + ["ls"], 3)],
    ids=["at the start", "after a read", "after a write", "where a write always follows a read"],
)
def test_the_others_wait_where_a_read_is_likely(lav, provider, after, calls):
    provider.candidates = first_then(shell("ls"), Hang())
    run = step(lav, after=after)
    assert (run["outcome"], len(run["candidates"])) == ("skipped", calls)


def test_a_skipped_step_cancels_the_others(lav, provider):
    hold = threading.Event()
    provider.candidates = first_then(shell("ls", hold=hold), Hang())
    with ThreadPoolExecutor() as pool:
        running = pool.submit(step, lav, after=["rm a"])
        until(lambda: len(provider.candidate_calls) == 3)
        hold.set()
    states = [candidate["state"] for candidate in running.result()["candidates"]]
    assert states == ["complete", "cancelled", "cancelled"]
    until(lambda: not provider.open_calls)


def test_the_others_start_as_soon_as_a_writing_tool_is_named(lav, provider):
    hold = threading.Event()
    write = Answer(tool_calls=[("write", {"text": "quality=3"})], hold=hold)
    provider.candidates = first_then(write, shell(BEST))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(step, lav, after=["ls"])
        try:
            until(lambda: len(provider.candidate_calls) == 3)
        finally:
            hold.set()
    assert running.result()["winner"] == 1


def test_an_agents_run_records_what_auto_came_to(lav, provider):
    provider.candidates = first_then(shell("rm a # quality=3"), shell(BEST))
    for run, meant in ((step(lav), "group agent"), (lav.run(lav.chat(seed=1)), "adaptive general")):
        assert "{schedule} {criteria}".format(**run["settings"]) == meant


def test_the_same_call_in_other_words_needs_no_verdict(lav, provider):
    provider.candidates = first_then(shell("rm a", text="First.", delay=0.2), shell("rm a"))
    run = step(lav)
    assert (run["stop"], run["winner"], provider.verdict_calls) == ("identical", 0, [])
