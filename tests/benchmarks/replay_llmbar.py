"""Replays a judge's recorded LLMBar verdicts through `lav eval`, and checks its figures.

    python -m tests.benchmarks.replay_llmbar llmbar.jsonl [--judge GPT-4]

Each row needs `recorded`: by judge, the candidate picked in the given and in the swapped order.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from tests.support.provider import Answer, ScriptedProvider
from tests.support.server import Lav
from verifier.core.verdicts.markup import disarm


def recorded_verifier(rows, judge):
    """Knows a pair by its text alone, so it cannot tell how LAV shuffled it."""
    verdicts = {}
    for row in rows:
        texts = [disarm(text.strip()) for text in row["candidates"]]
        for (a, b), pick in zip([(0, 1), (1, 0)], row["recorded"][judge], strict=True):
            pair = f"<candidate_A>\n{texts[a]}\n</candidate_A>\n<candidate_B>\n{texts[b]}\n<"
            verdicts[disarm(row["prompt"].strip()), pair] = "A" if pick == a else "B"

    def answer(call):
        [letter] = [
            letter
            for (prompt, pair), letter in verdicts.items()
            if pair in call.prompt and f">\n{prompt}\n<" in call.prompt
        ]
        return Answer(letter, output_tokens=1)

    return answer


def replay(path, judge):
    """Returns what `lav eval` reports, and the flips that the file itself records."""
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    with ScriptedProvider() as provider, tempfile.TemporaryDirectory() as folder:
        provider.verifier = recorded_verifier(rows, judge)
        lav = Lav(Path(folder), LAV_UPSTREAM_URL=provider.url, LAV_UPSTREAM_MODEL=judge)
        done = lav.command("eval", path.resolve(), "--set", "scoring=choice", "--json", timeout=900)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout), sum(len(set(row["recorded"][judge])) > 1 for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--judge", default="GPT-4")
    arguments = parser.parse_args()
    report, recorded = replay(arguments.file, arguments.judge)
    for key in ("rows", "bad_rows", "verdicts", "failed_verdicts", "selected", "order_flips"):
        print(f"{key}: {report[key]}")
    print(f"order flips in the file: {recorded}")
    sys.exit(report["order_flips"] != recorded)


if __name__ == "__main__":
    main()
