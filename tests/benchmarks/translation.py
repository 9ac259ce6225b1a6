"""The CPU that a pass-through costs for each chunk, native and translated."""

import asyncio
from statistics import median

from tests.benchmarks import servers
from tests.benchmarks.bench import CHAT, PEER, question
from tests.benchmarks.tables import print_table

STREAMS = 40
CHUNK_SECONDS = 0.025
SHORT, LONG = 30, 900  # characters
ROUNDS = 3
PATHS = {"chat": CHAT, "messages": "/v1/messages", "responses": "/v1/responses"}
DIRECTIONS = [
    ("chat", "chat"),
    ("messages", "chat"),
    ("responses", "chat"),
    ("chat", "messages"),
    ("chat", "responses"),
]
ROUTE = '[routes.{name}]\nurl = "{url}/v1"\nserves = ["{name}"]\n'


async def run(bench):
    config = "[settings]\nenabled = false\n"
    config += "".join(ROUTE.format(name=name, url=bench.provider.url) for name in PATHS)
    rows = []
    async with servers.lav(bench.provider, config) as server:
        for client, served in DIRECTIONS:
            cost = await _a_chunk(bench, server, f"/r/{served}", client)
            rows.append(["LAV", client, served, cost])
    if PEER in bench.gateways:
        async with bench.gateway(PEER, 1) as server:
            rows.append(
                [PEER, "messages", "chat", await _a_chunk(bench, server, "", "messages", 1)]
            )
    print_table("Pass-through, simulated provider", ["", "Client", "Provider", "CPU a chunk"], rows)


async def _a_chunk(bench, server, root, client, rounds=ROUNDS):
    """Long streams less short ones, so that the cost of a request is left out."""
    body = question(stream=True, max_tokens=1000)
    if client == "responses":
        body = {"model": "gen", "input": body["messages"], "stream": True}

    async def streams(answer_size):
        await bench.scenario(answer_size=answer_size, chunk_seconds=CHUNK_SECONDS)
        before = server.cpu_seconds()
        calls = (bench.call(server, root + PATHS[client], body) for _ in range(STREAMS))
        chunks = sum(answer.count(b"data:") for answer in await asyncio.gather(*calls))
        return server.cpu_seconds() - before, chunks

    await streams(SHORT)  # opens the connections
    costs = []
    for _ in range(rounds):
        (short_cpu, short), (long_cpu, long) = await streams(SHORT), await streams(LONG)
        costs.append(1e6 * (long_cpu - short_cpu) / (long - short))
    return f"{median(costs):.0f} µs"
