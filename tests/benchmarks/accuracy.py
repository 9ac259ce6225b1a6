"""Right picks against verifier calls, with the real schedules and no HTTP."""

import json
from statistics import fmean, stdev

from tests.benchmarks.simulation import play, summarize
from tests.benchmarks.tables import print_table
from tests.benchmarks.verifiers import BAD_AT_GROUPS, ORDINARY, VERIFIERS, Task
from verifier.core.tournament.full import FullSchedule
from verifier.core.tournament.schedule import Rules
from verifier.core.tournament.schedules import SCHEDULES

SIZES = (3, 5)


class PeerSchedule(FullSchedule):
    """PPT as turbo-agent plays it: a directed pair that both rounds need is judged once."""

    def _plan(self, a, b, stage):
        if known := [pair for pair in self._pairs if (pair.a, pair.b) == (a, b)]:
            self._pairs.append(known[0])
        else:
            super()._plan(a, b, stage)


COMPARED = {name: SCHEDULES[name] for name in ("adaptive", "group", "full")}
VARIANTS = {"full": FullSchedule, "PPT": PeerSchedule} | COMPARED


def simulate(task_count):
    """A summary for each verifier, N and variant."""
    results = {}
    for verifier in (*VERIFIERS, *BAD_AT_GROUPS):
        for size in SIZES:
            tasks = [Task(verifier, size, seed) for seed in range(task_count)]
            rules = Rules(candidates=size, deterministic=verifier.deterministic)
            results[verifier, size] = {
                label: summarize(schedule, rules, tasks) for label, schedule in VARIANTS.items()
            }
    return results


def print_simulated(results):
    rows = []
    for (verifier, size), summaries in results.items():
        played = summaries.values()
        rows.append(
            [
                verifier.label,
                size,
                " / ".join(f"{100 * fmean(summary.right):.1f}" for summary in played),
                *(_gap(summaries[name], summaries["PPT"]) for name in ("adaptive", "group")),
                " / ".join(f"{summary.calls:.2f}" for summary in played),
                " / ".join(f"{summary.wait:.2f}" for summary in played),
            ]
        )
    header = ["Verifier", "N", "Right picks, %", "adaptive less PPT", "group less PPT"]
    title = (
        f"Simulated verifiers, {' / '.join(VARIANTS)}, {len(summaries['PPT'].right):,} tasks a row"
    )
    print_table(title, [*header, "Calls", "Wait"], rows)


def _gap(summary, baseline):
    """In points, with the standard error of the paired difference."""
    gaps = [
        100 * (ours - theirs) for ours, theirs in zip(summary.right, baseline.right, strict=True)
    ]
    return f"{fmean(gaps):+.2f} ± {stdev(gaps) / len(gaps) ** 0.5:.2f}"


def print_growth(task_count):
    rows = []
    for size in (2, 3, 5, 8, 12, 16):
        tasks = [Task(ORDINARY, size, seed) for seed in range(task_count)]
        played = [summarize(kind, Rules(candidates=size), tasks) for kind in COMPARED.values()]
        rows.append(
            [
                size,
                " / ".join(f"{fmean(summary.right):.1%}" for summary in played),
                " / ".join(f"{summary.calls:.1f}" for summary in played),
                " / ".join(f"{summary.wait:.2f}" for summary in played),
            ]
        )
    names = " / ".join(COMPARED)
    title = f"Growth with N, {names}, ordinary verifier, {task_count:,} tasks a row"
    print_table(title, ["N", "Right picks", "Calls", "Wait"], rows)


def print_recorded(path):
    """Each row has `correct` and, in `recorded`, each judge's pick in given and swapped order."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    pairs = [json.loads(line) for line in lines if line.strip()]
    rows = []
    for judge in pairs[0]["recorded"]:
        once = fmean(_is_right(p, pick) for p in pairs for pick in p["recorded"][judge])
        row = [judge, f"{once:.1%}"]
        for name in ("full", "adaptive"):
            games = [(p, _replay(name, p["recorded"][judge], f)) for p in pairs for f in (0, 1)]
            right = fmean(_is_right(pair, game.winner) for pair, game in games)
            row.append(f"{right:.1%} in {fmean(len(game.matches) for _, game in games):.2f} calls")
        rows.append(row)
    title = f"Recorded verdicts of LLMBar, {len(pairs)} pairs"
    print_table(title, ["Judge", "One call", "full", "adaptive"], rows)


def _is_right(pair, pick):
    return pick in (0, 1) and pair["correct"][pick]


def _replay(name, picks, first):
    """The pair's answer `first` is candidate 0. Both are tried, since it wins a tie."""

    def verdict(a, b, _repeat):
        return {a ^ first: (1.0, 0.0), b ^ first: (0.0, 1.0)}.get(picks[a ^ first]), 1.0

    game = play(COMPARED[name](Rules(candidates=2)), [0.0, 0.0], verdict)
    return game._replace(winner=game.winner ^ first)
