"""What shadow mode and schema checks add in time, and a 20 MB request in memory. Linux only.

python -m tests.benchmarks.overheads [time] [memory]
"""

import asyncio
import base64
import json
import random
import re
import sys
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.agent import agent_request, filler
from tests.benchmarks.bench import CHAT, LAV, open_bench, question
from tests.benchmarks.tables import print_table
from verifier.core.checks.schemas import misfit

SIZE = 20_000_000
ROUNDS = 100
MODES = {
    "Pass-through": {"enabled": False},
    "Shadow, 100% judged": {"sampling": "shadow", "shadowPercent": 100},
}


async def first_token(bench):
    """The modes take turns, and each request waits for the tournament before it to end."""
    bodies = {
        "Short": question(stream=True),
        "50 agent steps": agent_request(50) | {"stream": True},
    }
    times = {(mode, name): [] for mode in ("Direct", *MODES) for name in bodies}
    async with bench.gateway(LAV) as server:
        await bench.scenario(chunk_seconds=0.0001, answer_size=30)
        for _ in range(ROUNDS):
            for (mode, name), taken in times.items():
                target = server if mode in MODES else bench.provider
                headers = {"x-lav-settings": json.dumps(MODES.get(mode, {}))}
                data, start = json.dumps(bodies[name]).encode(), time.perf_counter()
                async with bench.request(target, CHAT, data, headers=headers) as response:
                    await response.content.readany()
                    taken.append(1000 * (time.perf_counter() - start))
                    await response.read()
                await asyncio.sleep(0.06 if "Shadow" in mode else 0.005)
    rows = [
        [mode, *(f"{median(times[mode, name]):.1f} ms" for name in bodies)]
        for mode in ("Direct", *MODES)
    ]
    print_table("Time to the first token, median", ["", *bodies], rows)


async def schema_checks():
    item = {"type": "object", "properties": {"town": {"type": "string"}}, "required": ["town"]}
    rows = []
    for label, items, rounds in (("First check", 1, 1), ("20 bytes", 1, 200), ("1 MB", 60_000, 9)):
        value, times = [{"town": "Oslo"}] * items, []
        for _ in range(rounds):
            start = time.perf_counter()
            await misfit({"type": "array", "items": item}, value)
            times.append(1000 * (time.perf_counter() - start))
        rows.append([label, f"{median(times):.1f} ms"])
    print_table("One schema check, median", ["", "Time"], rows)


def _shapes():
    def turn(content, number=0):
        return {"role": ("user", "assistant")[number % 2], "content": content}

    image = f"data:image/png;base64,{base64.b64encode(random.randbytes(SIZE * 3 // 4)).decode()}"
    return {
        "1,000 turns": [turn(filler(SIZE // 1000, str(n)), n) for n in range(1001)],
        "One turn": [turn(filler(SIZE // 1000, "one") * 1000)],
        # Python then keeps the whole text at four bytes a character.
        "One turn with an emoji": [turn(filler(SIZE // 1000, "one") * 1000 + "🙂")],
        "One image": [turn([{"type": "image_url", "image_url": {"url": image}}])],
    }


def _megabytes(server, name):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{name}:\s+(\d+)", status)[1]) / 1000


async def memory(bench):
    columns, rows = [(3, True), (16, True), (16, False)], []
    for shape, messages in _shapes().items():
        rows.append([shape])
        for candidates, stored in columns:
            async with bench.gateway(LAV, candidates) as server:
                await bench.call(server, "/api/settings", {"storeContent": stored}, "PATCH")
                await asyncio.sleep(2)  # until the first run is stored and priced
                before = _megabytes(server, "VmRSS")
                await bench.call(server, CHAT, question(messages=messages))
                await asyncio.sleep(2)
                rows[-1].append(f"{_megabytes(server, 'VmHWM') - before:.0f} MB")
    header = [f"N = {n}{'' if stored else ', storeContent off'}" for n, stored in columns]
    print_table("Peak memory added by a 20 MB request", ["", *header], rows)


async def main(parts):
    async with open_bench(None) as bench:
        if "time" in parts:
            await first_token(bench)
            await schema_checks()
        if "memory" in parts:
            await memory(bench)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or ("time", "memory")))
