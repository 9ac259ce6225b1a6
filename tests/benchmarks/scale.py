"""LAV under load: many tournaments, many candidates, and huge conversations."""

import asyncio
import json
import time
from itertools import pairwise

from tests.benchmarks.agent import agent_request
from tests.benchmarks.bench import CHAT, LAV, in_lanes, question
from tests.benchmarks.tables import print_table
from tests.benchmarks.versus import at_once

CROWD = 500
TWO_MEGABYTES = 600  # agent steps
HUGE_REQUESTS = 100
TICK_SECONDS = 0.005


async def run(bench):
    async with bench.gateway(LAV) as server:
        stalls = [await _longest_gap(bench, target) for target in (bench.provider, server)]
    async with bench.gateway(LAV) as server:
        seconds, cpu, peak = await _crowd(bench, server)
    async with bench.gateway(LAV) as server:
        kept = [await _memory_after(bench, server, refuses) for refuses in (False, True)]
    async with bench.gateway(LAV, 16) as server:
        await bench.scenario(candidates=16, call_seconds=0.1, jitter=True)
        await in_lanes(5, (bench.call(server, CHAT, question(n)) for n in range(30)))
        calls = (await bench.seen())["tallies"]["verdict calls"] / 30
    rows = [
        [f"{CROWD} tournaments at once, 1 s calls", f"{seconds:.1f} s"],
        ["Their peak memory", f"{peak / 2**20:.0f} MB"],
        ["Their CPU, a tournament, recording included", f"{1000 * cpu / CROWD:.0f} ms"],
        [f"Memory at rest after {HUGE_REQUESTS} tournaments of 2 MB", f"{kept[0] / 2**20:.0f} MB"],
        ["The same after as many that the provider refuses", f"{kept[1] / 2**20:.0f} MB"],
        ["Verifier calls at N = 16, mean", f"{calls:.1f}"],
        ["Longest gap in a 5 ms stream beside 2 MB tournaments", f"{1000 * stalls[1]:.0f} ms"],
        ["The same gap with the provider called directly", f"{1000 * stalls[0]:.0f} ms"],
    ]
    print_table("Under load, simulated provider", ["", LAV], rows)


async def _crowd(bench, server):
    before, peak = server.cpu_seconds(), 0
    crowd = asyncio.create_task(at_once(bench, server, CROWD))
    while not crowd.done():
        peak = max(peak, server.process.memory_info().rss)
        await asyncio.sleep(0.05)
    await asyncio.sleep(1.5)  # the recorder's last batch
    return crowd.result(), server.cpu_seconds() - before, peak


async def _memory_after(bench, server, refuses):
    huge = json.dumps(agent_request(TWO_MEGABYTES)).encode()
    await bench.scenario(refuses=refuses)
    for _ in range(HUGE_REQUESTS):
        async with bench.request(server, CHAT, huge) as response:
            assert response.ok != refuses
    await asyncio.sleep(5)
    return server.process.memory_info().rss


async def _longest_gap(bench, server):
    """Between the chunks of one stream, while 2 MB requests arrive one after another."""
    huge = json.dumps(agent_request(TWO_MEGABYTES)).encode()
    await bench.scenario(answer_size=3000, chunk_seconds=TICK_SECONDS)
    single = {"x-lav-candidates": "1"}

    async def arrival_times(response):
        return [time.perf_counter() async for _ in response.content.iter_any()]

    async with bench.request(server, CHAT, question(stream=True), headers=single) as response:
        stream = asyncio.create_task(arrival_times(response))
        await bench.scenario()
        while not stream.done():
            await bench.call(server, CHAT, huge)
            await asyncio.sleep(0.2)
    return max(later - earlier for earlier, later in pairwise(stream.result()))
