"""What ranking real attempts costs, beside llm-verifier: `python -m tests.benchmarks.attempts`.

Both read the same uncut text from one simulated provider, whose scores follow the attempts' labels
with noise. So this measures calls, tokens and time, and says nothing of accuracy.
"""

import argparse
import asyncio
import json
import random
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import verifier
from tests.benchmarks.prefix_cache import PrefixCache, prompt_text
from tests.benchmarks.tables import print_table
from tests.support.provider import Answer, ScriptedProvider
from verifier.core.attempts.fitting import fit
from verifier.core.attempts.reading import read_attempt

WHOLE = 1_000_000  # tokens for each attempt, so that none is cut
# About a tenth of the time that a hosted model takes.
SECONDS_PER_UNCACHED_TOKEN = 1e-5
SECONDS_PER_SCORE = 0.4
#: The paper's set-up for Terminal-Bench 2.1, then the least that judges both orders.
PEER_SETUPS = {"3 criteria, 2 repeats": 3, "1 criterion, 2 repeats": 1}
PEER = """
import json, sys, time, llm_verifier, openai  # imported before the clock starts
task, texts, count = json.load(sys.stdin)
criteria = {f"criterion {n}": f"Is part {n} of the task done?" for n in range(count)}
start = time.perf_counter()
llm_verifier.select(task, texts, criteria=criteria, n_evaluations=2, model="m", on_error="raise")
print(time.perf_counter() - start)
"""


class Judge:
    """A prompt is cached once it has been read, so calls that start together all pay."""

    def __init__(self, texts, labels, seed):
        self._texts, self._labels = texts, labels
        self._random, self._cache = random.Random(seed), PrefixCache()
        self._bias = [self._random.gauss(0, 0.1) for _ in texts]
        self.tally = Counter()

    async def answer(self, call):
        blocks, tokens, uncached = self._cache.look_up(prompt_text(call.body))
        self.tally.update(calls=1, tokens=tokens, uncached=uncached)
        await asyncio.sleep(SECONDS_PER_UNCACHED_TOKEN * uncached)
        self._cache.store(blocks)
        places = ((call.prompt.find(text), index) for index, text in enumerate(self._texts))
        shown = [index for place, index in sorted(places) if place >= 0]
        assert len(shown) >= 2, "An attempt was not shown whole."
        await asyncio.sleep(SECONDS_PER_SCORE * len(shown))
        words = ["Compared.\n"]
        for slot, index in zip("ABCDE", shown, strict=False):
            words += [f"<score_{slot}>", self._letter(index), f"</score_{slot}>", "\n"]
        return Answer("".join(words), logprobs=[(word, {word: 0.0}) for word in words])

    def _letter(self, index):
        reward = (0.85 if self._labels[index] else 0.4) + self._random.gauss(
            self._bias[index], 0.08
        )
        return chr(ord("T") - round(19 * min(1, max(0, reward))))


def with_lav(provider, files, _task, _texts, schedule):
    start = time.perf_counter()
    options = {"schedule": schedule, "verifier_context_tokens": WHOLE}
    verifier.select(attempts=files, model="judge", base_url=provider.url, **options)
    return time.perf_counter() - start


def with_peer(provider, _files, task, texts, venv, criteria):
    # That path makes it read scores from one call, as it does on DeepSeek.
    url = provider.url.replace("/v1", "/api.deepseek.com/v1")
    with tempfile.TemporaryDirectory() as home:
        printed = subprocess.check_output(
            [venv / "bin" / "python", "-c", PEER],
            input=json.dumps([task, texts, criteria]).encode(),
            env={"HOME": home, "OPENAI_BASE_URL": url, "OPENAI_API_KEY": "dummy"},
            cwd=home,
        )
    return float(printed.split()[-1])


class AnyPathProvider(ScriptedProvider):
    async def _answer(self, call, request):
        call.path = "/v1" + call.path.rpartition("/v1")[2]
        return await super()._answer(call, request)


def measure(provider, folders, seeds, rank, *arguments):
    total = Counter()
    for folder in folders:
        files = sorted(folder.glob("*.json"))
        attempts = list(map(read_attempt, files))
        texts = [fit(attempt, WHOLE).text for attempt in attempts]
        labels = [json.loads(file.read_bytes())["reward"] for file in files]
        for seed in range(seeds):
            judge = Judge(texts, labels, f"{folder.name} {seed}")
            provider.reset()
            provider.verifier = judge.answer
            total["seconds"] += rank(provider, files, attempts[0].task, texts, *arguments)
            total.update(judge.tally)
    mean = {name: value / len(folders) / seeds for name, value in total.items()}
    tokens = (f"{mean[name]:,.0f}" for name in ("tokens", "uncached"))
    return [f"{mean['calls']:.1f}", *tokens, f"{mean['seconds']:.1f}"]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.attempts")
    parser.add_argument("folder", type=Path, help="a folder for each task, of trials with a reward")
    parser.add_argument("--peer", type=Path, metavar="VENV", help="a venv with llm-verifier")
    parser.add_argument("--seeds", type=int, default=3, help="rankings of each task")
    options = parser.parse_args()
    folders = sorted(path for path in options.folder.iterdir() if path.is_dir())
    ways = {f"LAV, {schedule}": (with_lav, schedule) for schedule in ("auto", "adaptive", "full")}
    for name, criteria in PEER_SETUPS.items() if options.peer else ():
        ways[f"llm-verifier, {name}"] = (with_peer, options.peer, criteria)
    with AnyPathProvider() as provider:
        rows = [
            [name, *measure(provider, folders, options.seeds, *way)] for name, way in ways.items()
        ]
    header = ["", "Calls", "Input tokens", "Uncached", "Seconds"]
    print_table(
        f"Ranking one task's attempts, mean of {len(folders)} tasks, simulated", header, rows
    )


if __name__ == "__main__":
    main()
