"""Sends requests through LAV while a fifth of the provider's calls fail, and checks each one."""

import argparse
import asyncio
import gc
import json
import random
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil

from tests.benchmarks.bench import in_lanes
from tests.benchmarks.chaos_faults import FaultyProvider, is_sound
from tests.benchmarks.tables import print_table
from tests.support.server import Lav

PATHS = {"chat": "chat/completions", "messages": "messages", "responses": "responses"}
LAST_EVENTS = {"chat": "[DONE]", "messages": "message_stop", "responses": "response.completed"}
LANES = 40
DEADLINE_SECONDS = 3
#: Only a request whose every candidate fails or hangs lasts this long.
PATIENCE_SECONDS = 10
LEAVING_SHARE = 0.05


@dataclass
class Visit:
    number: int
    leaves_early: bool
    text: str | None = None  # of a whole answer
    gave_up: bool = False
    ended: float = 0


async def visit(session, number, seed):
    chance = random.Random(f"{seed} {number}")
    protocol, stream = chance.choice(list(PATHS)), chance.random() < 0.5
    result = Visit(number, chance.random() < LEAVING_SHARE)
    turns = [{"role": "user", "content": f"Question {number}"}]
    body = {"input": turns} if protocol == "responses" else {"messages": turns, "max_tokens": 99}
    try:
        async with (
            asyncio.timeout(chance.uniform(0.05, 0.2) if result.leaves_early else PATIENCE_SECONDS),
            session.post(
                f"/v1/{PATHS[protocol]}",
                json=body | {"model": "gen", "stream": stream},
                headers={"X-LAV-Session": str(number)},
            ) as response,
        ):
            received = await response.text()
            if response.status == 200:
                result.text = (streamed_text if stream else whole_text)(protocol, received)
    except TimeoutError:
        result.gave_up = True
    result.ended = time.monotonic()
    return result


def whole_text(protocol, received):
    body = json.loads(received)
    if protocol == "chat":
        return "".join(choice["message"]["content"] for choice in body["choices"])
    items = body["output"] if protocol == "responses" else [body]
    return "".join(part["text"] for item in items for part in item["content"])


def streamed_text(protocol, received):
    """None unless the stream ends as a whole answer does, once."""
    data = [line[6:] for line in received.split("\n") if line.startswith("data: ")]
    events = [{"type": each} if each == "[DONE]" else json.loads(each) for each in data]
    kinds = [event.get("type") for event in events]
    if kinds.count(LAST_EVENTS[protocol]) != 1 or any(event.get("error") for event in events):
        return None
    if protocol == "chat":
        choices = [choice for event in events for choice in event.get("choices", [])]
        return "".join(choice["delta"].get("content") or "" for choice in choices)
    deltas = [event["delta"] for event in events if "delta" in event]
    return "".join(each if protocol == "responses" else each.get("text", "") for each in deltas)


def violations(visit, calls, runs):
    """The promises that were broken for one request."""
    answers = [call.script.text for call in calls if is_sound(call) and not call.is_verdict]
    judged = any(is_sound(call) for call in calls if call.is_verdict)
    if any(call.open or call.ended > visit.ended + 1 for call in calls):
        yield "a call outlived its client by a second"
    if visit.leaves_early and visit.gave_up:  # it may have left at any stage, even before the run
        if len(runs) > 1 or (calls and not runs) or any(r["outcome"] == "running" for r in runs):
            yield "a wrong record"
        return
    if visit.text not in (answers or [None]):
        yield "not exactly one intact candidate"
    if answers:
        expected = "selected" if judged else "fallback"
    else:
        expected = "cancelled" if visit.gave_up else "failed"
    if [run["outcome"] for run in runs] != [expected] or (
        answers and runs[0]["candidates"][runs[0]["winner"]]["text"] != visit.text
    ):
        yield "a wrong record"


async def send_all(lav, requests, seed):
    process, visits, memory = psutil.Process(lav.process.pid), [], {}

    async def one(session, number):
        visits.append(await visit(session, number, seed))
        if len(visits) % max(requests // 5, 1) == 0:
            memory[len(visits)] = process.memory_info().rss

    async with aiohttp.ClientSession(lav.url) as session:
        await in_lanes(LANES, (one(session, number) for number in range(requests)))
    await asyncio.sleep(1)
    return visits, memory


def run(requests, seed):
    """Prints the results, and returns the numbers of the requests that broke each promise."""
    with tempfile.TemporaryDirectory() as folder, FaultyProvider(seed) as provider:
        lav = Lav(Path(folder), LAV_UPSTREAM_URL=provider.url, LAV_UPSTREAM_KEY="dummy").start()
        try:
            lav.set(deadlineSeconds=DEADLINE_SECONDS)
            visits, memory = asyncio.run(send_all(lav, requests, seed))
            records = [json.loads(line) for line in lav.command("export").stdout.splitlines()]
        finally:
            lav.kill()
        tracebacks = lav.log.count("Traceback")

    runs, broken = {}, {}
    for record in records:
        runs.setdefault(int(record["session"]), []).append(record)
    for each in visits:
        for name in violations(each, provider.by_request[each.number], runs.get(each.number, [])):
            broken.setdefault(name, []).append(each.number)
    lag = max(call.ended - v.ended for v in visits for call in provider.by_request[v.number])
    failing = sum(not is_sound(call) for call in provider.calls)
    rows = [
        ["Upstream calls", f"{len(provider.calls)}, of which {failing} failed"],
        ["Clients that left before the end", sum(each.gave_up for each in visits)],
        *([f"Runs {name}", n] for name, n in Counter(r["outcome"] for r in records).most_common()),
        ["Longest that a call outlived its client", f"{1000 * max(lag, 0):.0f} ms"],
        ["Tracebacks in the log", tracebacks],
        *([f"Memory after {count}", f"{size / 2**20:.0f} MB"] for count, size in memory.items()),
        ["Broken promises", broken or "none"],
    ]
    print_table(f"{requests} requests, seed {seed}, scripted provider", ["", "LAV"], rows)
    return broken


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.chaos", description=__doc__)
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    # This process keeps every call. Collecting would halt provider and clients for seconds.
    gc.disable()
    sys.exit(bool(run(**vars(parser.parse_args()))))
