"""Small evaluation files. The scripted verifier prefers the higher `quality=` marker."""

import json

from channels.db import database_sync_to_async

from verifier.evaluation.examples import read_examples
from verifier.evaluation.output import as_json
from verifier.evaluation.plan import Options
from verifier.evaluation.runner import Runner


def row(prompt, *candidates):
    """Each candidate is (text, quality, correct)."""
    return {
        "prompt": prompt,
        "candidates": [f"{text} quality={quality}" for text, quality, _ in candidates],
        "correct": [correct for *_, correct in candidates],
    }


def jsonl(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def pairs(count):
    return [row(f"Question {n}", ("yes", 18, True), ("nay", 12, False)) for n in range(count)]


#             pass@1   selected   longest   oracle
# One          1/2        1          0        1
# Two          1/3        0         1/2       1
# Three         0         0          0        0
# Four         3/4        1          1        1
#             19/48      2/4        3/8      3/4
WORKED = [
    row("One", ("right", 18, True), ("wrong and wordy", 10, False)),
    row("Two", ("right", 10, True), ("wrong", 18, False), ("bad", 11, False)),
    row("Three", ("wrong", 18, False), ("worse", 10, False)),
    row("Four", ("aa", 10, True), ("b", 11, False), ("the best", 20, True), ("d", 12, True)),
]


async def begin(runtime, rows, **options):
    table = read_examples(jsonl(rows), options.get("match", "auto"))
    return await Runner.for_table(runtime, "rows.jsonl", table, Options(**options))


async def output_of(runtime, runner):
    prices = runtime.config.current.prices
    return await database_sync_to_async(as_json)(runner.batch, prices)


async def evaluate(runtime, rows, **options):
    runner = await begin(runtime, rows, **options)
    await runner.run()
    return await output_of(runtime, runner)


async def save(runtime, **settings):
    await database_sync_to_async(runtime.config.save_settings)(settings)
