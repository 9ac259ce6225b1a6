"""How often `lav echo` ranks a labelled reply first.

    python -m tests.benchmarks.echo_accuracy FILE [--model local] [--rows 20] [--only en]

FILE is JSONL with `id`, `prompt`, `candidates` and `correct`, and optionally `speaker`. The judge
is set by the LAV_* variables, as for any command; history goes to a scratch folder.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from verifier.core.home import data_folder
from verifier.core.intervals import wilson_interval

MANAGE = Path(__file__).parents[2] / "manage.py"


def sample(options):
    """Candidates are shuffled, so that a tie, which goes to the first, is a random pick."""
    lines = options.file.read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if options.only in row["id"]]
    shuffle = random.Random(options.seed).shuffle
    shuffle(rows)
    for row in rows[: options.rows]:
        labelled = list(zip(row["candidates"], row["correct"], strict=True))
        shuffle(labelled)
        yield {
            "user": row["prompt"],
            "scenario": f"Speaker of the reply: {row['speaker']}" if "speaker" in row else "",
            "candidates": [text for text, _ in labelled],
            "right": [f"C{n}" for n, (_, correct) in enumerate(labelled, 1) if correct],
        }


def judged(cases, options):
    """Results in the order of the cases, until they or the time run out."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "cases.jsonl")
        file.write_text("\n".join(map(json.dumps, cases)))
        command = [sys.executable, MANAGE, "echo", file, "--json", "--model", options.model]
        Path(folder, "models").symlink_to(data_folder() / "models")  # saves a second download
        environment = os.environ | {"LAV_HOME": folder}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
            try:
                output, _ = process.communicate(timeout=60 * options.minutes)
            except subprocess.TimeoutExpired:
                process.kill()
                output, _ = process.communicate()
    return [json.loads(line) for line in output.splitlines()]


def is_tie(result):
    top = [(row["gates"][0], row["R_total"]) for row in result["table"][:2]]
    return len(top) == 2 and top[0] == top[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="")
    parser.add_argument("--rows", type=int, help="a random sample; all by default")
    parser.add_argument("--only", default="", help="rows whose id holds this")
    parser.add_argument("--minutes", type=float, default=600, help="report what is done by then")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    cases, started = list(sample(options)), time.monotonic()
    results = judged(cases, options)
    if not results:
        sys.exit("No row was judged.")
    right = sum(r["winner"] in case["right"] for r, case in zip(results, cases, strict=False))
    low, high = wilson_interval(right, len(results))
    print(f"Top-1: {right} of {len(results)}, {right / len(results):.0%} ({low:.0%} to {high:.0%})")
    print(f"Tied at the top: {sum(map(is_tie, results))}")
    print(f"Replies not judged: {sum(len(result['failed']) for result in results)}")
    print(f"Seconds a row: {(time.monotonic() - started) / len(results):.0f}")


if __name__ == "__main__":
    main()
