"""An agent's bill and time against direct calls, on recorded attempts and a simulated provider.

python -m tests.benchmarks.bill FOLDER [--peer VENV]
"""

import argparse
import asyncio
import json
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import aiohttp

from tests.benchmarks import servers
from tests.benchmarks.bench import CHAT, DIRECT, PEER, Bench, in_lanes
from tests.benchmarks.billing_provider import FIRST_TOKEN, BillingProvider
from tests.benchmarks.replays import shell_agent, with_read_tools
from tests.benchmarks.tables import print_table

CANDIDATES = 3
#: LAV's settings in each row.
ROWS = {
    "default": {},
    "edits": {"sampling": "edits"},
    "always": {"sampling": "always"},
    "pairs": {"sampling": "always", "schedule": "adaptive"},
    "shadow": {"sampling": "shadow"},
    "off": {"enabled": False},
}
AGENTS = ("shell", "read-tools")


@dataclass
class Measured:
    provider: BillingProvider
    seconds: list[float]  # for each step
    first_token_ms: float  # the median, beyond the provider's own


async def measure(replays, row, options):
    provider = BillingProvider(replays, CANDIDATES, options.seconds)
    connector = aiohttp.TCPConnector(limit=0)
    async with provider.serving(), aiohttp.ClientSession(connector=connector) as http:
        bench = Bench(http, provider, options.peer)
        async with _gateway(bench, row, options.peer) as server:
            played = await in_lanes(options.lanes, (_play(bench, server, r) for r in replays))
            while provider.busy:  # noqa: ASYNC110 (a shadow tournament outlasts its request)
                await asyncio.sleep(options.seconds)
    firsts, seconds = zip(*(step for steps in played for step in steps), strict=True)
    return Measured(
        provider, list(seconds), 1000 * (median(firsts) - FIRST_TOKEN * options.seconds)
    )


@asynccontextmanager
async def _gateway(bench, row, peer):
    if row == DIRECT:
        yield bench.provider
    elif row == PEER:
        async with servers.turbo_agent(peer, bench.provider, CANDIDATES) as server:
            yield server
    else:
        async with servers.lav(bench.provider) as server:
            settings = {"numCandidates": CANDIDATES} | ROWS[row]
            await bench.call(server, "/api/settings", settings, "PATCH")
            yield server


async def _play(bench, server, replay):
    """Seconds to the first token and to the end, for each step."""
    times = []
    for request in replay.requests():
        body, started, first = json.dumps(request).encode(), time.monotonic(), None
        async with bench.request(server, CHAT, body) as response:
            response.raise_for_status()
            received = b""
            async for data in response.content.iter_any():
                received += data
                if first is None and b"data:" in received:
                    first = time.monotonic() - started
        assert b"answer#" in received, received[:500]
        times.append((first, time.monotonic() - started))
    return times


async def compare(title, replays, options):
    direct = await measure(replays, DIRECT, options)
    whole, steps, table = direct.provider.bill.total(), len(direct.seconds), []
    for row in [*options.rows, *([PEER] if options.peer else [])]:
        found = await measure(replays, row, options)
        bill, judged = found.provider.bill, len(found.provider.judged)
        table.append(
            [
                row,
                f"{bill.total() / whole:.2f}x",
                f"{bill['answers'] / whole:.2f} + {bill['verdicts'] / whole:.2f}",
                f"{sum(found.seconds) / sum(direct.seconds):.2f}x",
                f"{judged / steps:.0%}",
                f"{found.provider.calls['verdicts'] / judged:.1f}" if judged else "",
                f"{found.first_token_ms - direct.first_token_ms:.0f} ms",
            ]
        )
    header = ["", "Bill", "Answers + verdicts", "Time", "Steps judged", "Verdicts each"]
    title = f"{title}: {len(replays)} attempts, {steps} steps, N = {CANDIDATES}"
    print_table(title, [*header, "Added before the first token"], table)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.bill", description=__doc__)
    parser.add_argument("folder", type=Path, help="attempts, as JSON files at any depth")
    parser.add_argument("--peer", type=Path, metavar="VENV", help="a venv with turbo-agent")
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=list(ROWS))
    parser.add_argument("--agents", nargs="+", choices=AGENTS, default=AGENTS)
    parser.add_argument("--seconds", type=float, default=2, help="the time of a median answer")
    parser.add_argument("--lanes", type=int, default=6, help="attempts that run at once")
    options = parser.parse_args()
    replays = [replay for replay in shell_agent(options.folder) if replay.steps]
    if not replays:
        parser.error(f"no attempts under {options.folder}")
    if "shell" in options.agents:
        asyncio.run(compare("A shell agent, as recorded", replays, options))
    if "read-tools" in options.agents:
        retooled = [with_read_tools(replay) for replay in replays]
        asyncio.run(compare("An agent with read tools, half of its steps reads", retooled, options))


if __name__ == "__main__":
    main()
