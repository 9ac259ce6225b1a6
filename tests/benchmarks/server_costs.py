"""What client keys, traces, large prompts and exports cost. docs/performance.md has the method."""

import argparse
import asyncio
import json
import random
import socket
import sqlite3
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

import psutil

from tests.benchmarks.bench import CHAT, open_bench, question
from tests.benchmarks.tables import print_table
from tests.support.server import Lav

TOKEN = "a-token-for-the-benchmark"
ROUNDS, REQUESTS = 15, 200
PROMPTS, PROMPT_BYTES, PER_SECOND = 135, 300_000, 9
EXPORTED, CONVERSATION_BYTES = 27, 20_000_000


@contextmanager
def serving(bench, **variables):
    with tempfile.TemporaryDirectory() as folder:
        route = {"LAV_UPSTREAM_URL": f"{bench.provider.url}/v1", "LAV_UPSTREAM_KEY": "dummy"}
        lav = Lav(Path(folder), **route, **variables).start()
        try:
            yield lav
        finally:
            lav.kill()


def distinct_words(size, seed):
    """The worst case for the search index: no word comes twice."""
    return random.Random(seed).randbytes(size // 9 * 4).hex(" ", 4)


def asking(prompt):
    return json.dumps(question(messages=[{"role": "user", "content": prompt}])).encode()


async def passing(bench):
    """The cases take turns, so that a slow moment of the machine falls on all alike."""
    with ExitStack() as stack:
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        collector = f"http://127.0.0.1:{silent.getsockname()[1]}"
        plain = stack.enter_context(serving(bench))
        locked = stack.enter_context(serving(bench, LAV_TOKEN=TOKEN))
        traced = stack.enter_context(serving(bench, OTEL_EXPORTER_OTLP_ENDPOINT=collector))
        key = locked.command("keys", "add", "app", "--daily-tokens", 10**12).stdout.strip()
        cases = {
            "No token": (plain, "unused"),
            "The token": (locked, TOKEN),
            "A client key with a budget": (locked, key),
            "No token, traces to a collector that never answers": (traced, "unused"),
        }
        times, cpu = defaultdict(list), defaultdict(float)
        for _ in range(ROUNDS):
            for name, (lav, credential) in cases.items():
                before = _cpu_seconds(lav)
                times[name] += [await _timed(bench, lav, credential) for _ in range(REQUESTS)]
                await asyncio.sleep(0.3)  # for the recorder
                cpu[name] += _cpu_seconds(lav) - before
    rows = [
        [name, f"{1000 * median(each):.2f} ms", f"{1000 * cpu[name] / len(each):.2f} ms"]
        for name, each in times.items()
    ]
    print_table("A pass-through, simulated provider", ["", "Median time", "CPU"], rows)


async def _timed(bench, lav, credential):
    headers, start = {"authorization": f"Bearer {credential}"}, time.perf_counter()
    async with bench.request(lav, CHAT, question(temperature=0), headers=headers) as response:
        assert response.ok, await response.text()
        await response.read()
    return time.perf_counter() - start


def _cpu_seconds(lav):
    return sum(psutil.Process(lav.process.pid).cpu_times()[:2])


async def recording(bench):
    bodies = [asking(distinct_words(PROMPT_BYTES, n)) for n in range(PROMPTS)]
    answered, stored = {}, {}

    async def ask(number):
        await asyncio.sleep(number / PER_SECOND)
        async with bench.request(lav, CHAT, bodies[number]) as response:
            await response.read()
        answered[response.headers["x-lav-run"]] = time.monotonic()

    def ids(condition):
        return [
            row[0] for row in database.execute(f"SELECT id FROM verifier_run WHERE {condition}")
        ]

    with serving(bench) as lav, closing(sqlite3.connect(lav.home / "lav.sqlite3")) as database:
        asked = asyncio.gather(*map(ask, range(PROMPTS)))
        while len(stored) < PROMPTS:
            await asyncio.sleep(0.02)
            stored = dict.fromkeys(ids("outcome != 'running'"), time.monotonic()) | stored
        await asked
        while ids("partly_indexed"):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        indexed = time.monotonic() - max(answered.values())
    lags = [stored[run] - answered[run] for run in answered]
    rows = [
        ["From an answer until its run is stored, median", f"{median(lags):.2f} s"],
        ["The same, longest", f"{max(lags):.2f} s"],
        ["From the last answer until all are searchable in full", f"{indexed:.1f} s"],
    ]
    print_table(f"{PROMPTS} prompts of 300 KB, {PER_SECOND} a second", ["", "LAV"], rows)


async def exporting(bench):
    with serving(bench) as lav:
        prompt = distinct_words(CONVERSATION_BYTES, 0)
        for number in range(EXPORTED):
            await bench.call(lav, CHAT, asking(f"{number} {prompt}"))
        lav.stop()
        process = psutil.Process(lav.start().process.pid)
        before, peak, size, start = process.memory_info().rss, 0, 0, time.monotonic()
        async with bench.request(lav, "/runs/export/") as response:
            async for piece in response.content.iter_any():
                size, peak = size + len(piece), max(peak, process.memory_info().rss)
        seconds = time.monotonic() - start
    rows = [
        ["The file", f"{size / 1e6:.0f} MB"],
        ["Time", f"{seconds:.1f} s"],
        ["Memory added to the server at its peak", f"{(peak - before) / 1e6:.0f} MB"],
    ]
    print_table(f"Exporting {EXPORTED} runs of 20 MB each", ["", "LAV"], rows)


PARTS = {part.__name__: part for part in (passing, recording, exporting)}


async def main(part):
    async with open_bench(None) as bench:
        await part(bench)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    asyncio.run(main(PARTS[parser.parse_args().part]))
