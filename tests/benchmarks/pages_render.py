"""How long model text takes to render, and how long that holds up the server's other threads.

python -m tests.benchmarks.pages_render
"""

import random
import threading
import time
from functools import partial

import psutil

from tests.benchmarks.tables import print_table
from verifier.core.runs.record import CandidateRecord
from verifier.web.run.diff import diff_of
from verifier.web.run.markdown import settled_length, to_html

SECTION = "Some *words* and `code`.\n\n- One\n- Two\n\n```python\ndef f(x):\n    return x\n```\n\n"


def diff_case(words, changed):
    """Two texts of one line that differ in their first and last words and `changed` others."""
    chance = random.Random(0)
    old = [f"w{chance.randrange(500)}" for _ in range(words)]
    new = list(old)
    for place in (0, -1, *chance.sample(range(words), changed)):
        new[place] = "other"
    return partial(diff_of, *(CandidateRecord(index=0, text=" ".join(each)) for each in (old, new)))


CASES = {
    "The first text, which starts the renderer": partial(to_html, SECTION),
    "A 2 KB answer with code": partial(to_html, SECTION * 25),
    "A 58 KB answer with code": partial(to_html, SECTION * 750),
    "58 KB of brackets": partial(to_html, "[" * 58_000),
    "C code with 8,000 blank lines": partial(to_html, "```c\nint main" + "\n" * 8_000 + "```"),
    "A streamed line of 1 MB of tildes": partial(settled_length, "~" * 1_000_000 + "`"),
    "Diff of 12 KB, few changes": diff_case(2_500, 1),
    "Diff of 95 KB, half changed": diff_case(19_900, 10_000),
    "Diff of 5 MB": diff_case(1_000_000, 1),
}


def measure(work):
    """Its duration, and the longest that a thread which wakes every millisecond had to wait."""
    worker = threading.Thread(target=work)
    started = last = time.perf_counter()
    longest = 0
    worker.start()
    while True:
        worker.join(0.001)
        now = time.perf_counter()
        longest, last = max(longest, now - last), now
        if not worker.is_alive():
            return f"{(now - started) * 1000:.0f}", f"{longest * 1000:.0f}"


def main():
    rows = [[name, *measure(work)] for name, work in CASES.items()]
    print_table("Rendering model text", ["Text", "ms", "Longest stall, ms"], rows)
    to_html("Starts the renderer again.")
    (renderer,) = psutil.Process().children()
    print(f"The renderer holds {renderer.memory_info().rss / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
