"""Times the history and insights pages of a real server that holds 100,000 made-up runs.

python -m tests.benchmarks.pages_history [--runs N] [--database URL]
"""

import argparse
import os
import random
import string
import tempfile
import time
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from statistics import median

import django
import psutil
from msgspec.structs import replace

from tests.support.server import Lav

BATCH = 200
DAYS = 180
REPEATS = 15
MODELS = ["common"] * 7 + ["second", "second", "third"]


class Writer:
    """Text whose words follow Zipf's law over 30,000 of them, "the" being the commonest."""

    def __init__(self):
        self.random = random.Random(0)
        letters = string.ascii_lowercase
        made_up = ("".join(self.random.choices(letters, k=3 + n % 7)) for n in range(30_000))
        self.words = ["the", "answer", *made_up]
        weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self._stream = self.random.choices(self.words, cum_weights=weights, k=500_000)

    def text(self, length):
        start = self.random.randrange(len(self._stream) - length)
        return " ".join(self._stream[start : start + length])


def made_up_runs(count):
    """Seven in ten are tournaments of three answers, and the rest passed through."""
    from tests.benchmarks.verifiers import ORDINARY, Task
    from tests.storage.history.records import passed_through
    from tests.web.insights.games import played
    from verifier.core.settings.groups import Settings
    from verifier.core.wire.conversation import Conversation
    from verifier.core.wire.reply import Usage

    writer, settings, passed = Writer(), Settings().by_key(), passed_through()
    games = [played(Task(ORDINARY, 3, seed), ["a", "b", "c"]) for seed in range(300)]
    for game in games:
        game.verifier_usage = Usage(600 * game.verifier_calls, 60 * game.verifier_calls)
        for verdict in game.verdicts:
            verdict.text = writer.text(40)
    start = datetime.now(UTC) - timedelta(days=DAYS)
    for number in range(count):
        created = start + timedelta(days=DAYS) * number / count
        run = replace(
            passed if number % 10 < 3 else writer.random.choice(games),
            id=f"{int(created.timestamp() * 1000):011x}{number:010x}",
            created=created,
            model=writer.random.choice(MODELS),
            session="busy" if number % 4 == 0 else f"session-{number // 50}",
        )
        if run.has_content:
            prompt = f"{writer.text(25)} ticket{number}" + " 今天天气很好" * (number % 20 == 5)
            run.title, run.conversation = prompt[:200], Conversation.of(prompt)
            run.settings = settings
            texts = [writer.text(writer.random.randint(40, 100)) for _ in run.candidates]
            run.candidates = [
                replace(candidate, text=text, length=len(text), model=run.model)
                for candidate, text in zip(run.candidates, texts, strict=True)
            ]
        yield run


def fill(count):
    from django.db import connection

    from tests.storage.history.records import store
    from verifier.management.base import migrate

    migrate()
    batch = []
    for run in made_up_runs(count):
        batch.append(run)
        if len(batch) == BATCH:
            store(*batch)
            batch = []
    if batch:
        store(*batch)
    if connection.vendor == "postgresql":  # as autovacuum soon would
        connection.cursor().execute("VACUUM ANALYZE")
    connection.close()


def recording_cost():
    """The interpreter's time for each run that the recorder stores, SQLite's own included."""
    from django.db import transaction

    from tests.storage.history.records import store

    runs = [replace(run, id=f"extra{i}") for i, run in enumerate(made_up_runs(1000))]
    for label, has_content in (("a pass-through", False), ("a tournament", True)):
        batch = [run for run in runs if run.has_content == has_content][:BATCH]
        with transaction.atomic():
            start = time.thread_time()
            store(*batch)
            seconds = time.thread_time() - start
            transaction.set_rollback(True)
        print(f"Storing {label}: {seconds / len(batch) * 1000:.2f} ms of CPU")


def measure(lav, count):
    middle = (datetime.now(UTC) - timedelta(days=DAYS // 2)).date()
    old = lav.http.get(f"/api/runs?until={middle}&outcome=selected&limit=1").json()
    run_id, cursor = old["runs"][0]["id"], old["next"].rpartition("=")[2]
    paths = {
        "List": "/runs/",
        "List, halfway back": f"/runs/?before={cursor}",
        "Filter by model and outcome": "/runs/?model=common&outcome=selected",
        "Filter by a session with a quarter of the runs": "/runs/?session=busy",
        "Filter that matches nothing": "/runs/?outcome=failed",
        "Filter by cause": "/runs/?outcome=passthrough&reason=disabled",
        "Search for a word in one run": f"/runs/?q=ticket{count // 20 * 10 + 7}",
        "Search for a Chinese word": "/runs/?q=天气",
        "Search for two words in nearly every run": "/runs/?q=the+answer",
        "The same, in the busy session": "/runs/?q=the+answer&session=busy",
        "A run's page": f"/runs/{run_id}/",
        "API list": "/api/runs",
        "API run": f"/api/runs/{run_id}",
        "Insights, 30 days": "/insights/",
        "Insights, all time": "/insights/?period=all",
        "Review queue": "/insights/review/",
    }
    server = psutil.Process(lav.process.pid)
    print("\n| Page | Median ms | Slowest ms | LAV's CPU, ms |\n| --- | ---: | ---: | ---: |")
    for label, path in paths.items():
        lav.http.get(path)
        before = sum(server.cpu_times()[:2])
        times = [lav.http.get(path).raise_for_status().elapsed for _ in range(REPEATS)]
        cpu = 1000 * (sum(server.cpu_times()[:2]) - before) / REPEATS
        typical, worst = (1000 * span.total_seconds() for span in (median(times), max(times)))
        print(f"| {label} | {typical:.0f} | {worst:.0f} | {cpu:.0f} |")
    deletion = lav.http.delete(f"/api/runs/{run_id}").raise_for_status().elapsed
    print(f"\nDeleting a run: {deletion.total_seconds():.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--database", metavar="URL", default="", help="an empty PostgreSQL one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lav = Lav(Path(folder), LAV_DATABASE_URL=options.database)
        os.environ.update(lav.env, DJANGO_SETTINGS_MODULE="lavsite.settings")
        django.setup()
        start = time.monotonic()
        fill(options.runs)
        print(f"Stored {options.runs:,} runs in {time.monotonic() - start:.0f} s")
        recording_cost()
        try:
            measure(lav.start(), options.runs)
        finally:
            lav.stop()


if __name__ == "__main__":
    main()
