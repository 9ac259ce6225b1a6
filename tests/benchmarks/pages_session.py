"""Times the page and the export of long sessions: `python -m tests.benchmarks.pages_session`."""

import os
import tempfile
import time
from pathlib import Path
from statistics import median

import django

from tests.benchmarks.agent import filler
from tests.benchmarks.tables import print_table
from tests.support.server import Lav

LENGTHS = (16, 100, 1000)
REPEATS = 7


def fill(steps):
    """Each step has three candidate edits, and 4 KB of output."""
    from tests.storage.history.records import finished, store
    from verifier.core.wire.conversation import Conversation, ToolCall, Turn

    turns, batch = [Turn("user", "Make the cart's total include tax.")], []
    for step in range(steps):
        conversation = Conversation(tuple(turns))
        run = finished(conversation, "abc", scores=[0.2, 0.9, 0.4], session=f"s{steps}")
        for candidate in run.candidates:
            arguments = f'{{"path": "file{candidate.index}.py", "text": "{filler(800, step)}"}}'
            candidate.tool_calls = (ToolCall(f"call{step}", "edit", arguments),)
        turns.append(Turn("assistant", "b", tool_calls=run.candidates[1].tool_calls))
        turns.append(Turn("tool", filler(4000, f"output {step}"), tool_call_id=f"call{step}"))
        batch.append(run)
        if len(batch) == 50 or step == steps - 1:
            store(*batch)
            batch = []


def timed(lav, path):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        size = len(lav.http.get(path).raise_for_status().content)
        times.append(time.perf_counter() - start)
    return f"{1000 * median(times):.0f} ms", f"{size / 1000:,.0f} KB"


def main():
    with tempfile.TemporaryDirectory() as folder:
        lav = Lav(Path(folder))
        os.environ.clear()
        os.environ.update(lav.env, DJANGO_SETTINGS_MODULE="lavsite.settings")
        django.setup()
        from verifier.management.base import migrate

        migrate()
        for steps in LENGTHS:
            fill(steps)
        lav.start()
        try:
            rows = [
                [
                    steps,
                    *timed(lav, f"/sessions/?id=s{steps}"),
                    *timed(lav, f"/sessions/export?id=s{steps}"),
                ]
                for steps in LENGTHS
            ]
        finally:
            lav.stop()
    print_table("A session's page and export", ["Steps", "Page", "Size", "Export", "Size"], rows)


if __name__ == "__main__":
    main()
