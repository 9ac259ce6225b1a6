"""Prints LAV's benchmarks as Markdown tables. docs/performance.md gives the method."""

import argparse
import asyncio
import platform
from pathlib import Path

import psutil

from tests.benchmarks import accuracy, caching, features, scale, translation, versus
from tests.benchmarks.bench import open_bench

OVER_HTTP = {
    "versus": versus,
    "scale": scale,
    "caching": caching,
    "features": features,
    "translation": translation,
}
PARTS = [*OVER_HTTP, "accuracy"]


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--peer", type=Path, metavar="VENV", help="a venv with turbo-agent")
    parser.add_argument("--llmbar", type=Path, metavar="FILE", help="recorded verdicts, as JSONL")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="where to draw the accuracy")
    parser.add_argument("--tasks", type=int, default=3000, help="simulated tasks for each row")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for path in (options.peer and options.peer / "bin" / "turbo-agent", options.llmbar):
        if path and not path.is_file():
            parser.error(f"no such file: {path}")
    if options.tasks < 6:
        parser.error("--tasks must be at least 6")
    options.parts = options.parts or PARTS
    return options


async def over_http(parts, peer):
    async with open_bench(peer) as bench:
        for part in parts:
            await part.run(bench)


def main():
    options = parse_arguments()
    if options.plot:  # fails now, not minutes later, where matplotlib is missing
        from tests.benchmarks.plot import save_plot
    print(f"{psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    if parts := [part for name, part in OVER_HTTP.items() if name in options.parts]:
        asyncio.run(over_http(parts, options.peer))
    if "accuracy" in options.parts:
        results = accuracy.simulate(options.tasks)
        accuracy.print_simulated(results)
        accuracy.print_growth(options.tasks // 3)
        if options.llmbar:
            accuracy.print_recorded(options.llmbar)
        if options.plot:
            save_plot(results, options.plot)


if __name__ == "__main__":
    main()
