"""An evaluation as JSON, as a spreadsheet, and as text for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

import msgspec

from verifier.core.figures import money
from verifier.core.settings.prices import PriceTable
from verifier.evaluation import labels
from verifier.evaluation.models import Evaluation
from verifier.evaluation.report import EvaluationReport, build_report
from verifier.evaluation.results import RowResult
from verifier.evaluation.store import plan_of
from verifier.storage.batches.store import results_of, rows_of, state_of
from verifier.storage.files.spreadsheet import BOM, csv_line

CSV_COLUMNS = (
    *("line", "id", "prompt", "variant", "candidates", "right_candidates"),
    *("pick", "pick_is_right", "outcome", "run", "error"),
)


def as_json(evaluation: Evaluation, prices: PriceTable) -> dict[str, Any]:
    """The figures at the top level are the first variant's: the best one's would be flattered."""
    plan, results = plan_of(evaluation), results_of(evaluation, RowResult)
    report = build_report(plan, list(results.values()), prices)
    figures: Any = msgspec.to_builtins(report) if report else {"rows": 0, "variants": []}
    for variant, built in zip(figures["variants"], report.variants if report else (), strict=True):
        variant["first_error"] = str(built.first_error)
    places = rows_of(evaluation).values_list("index", "line", "name")
    rows = [
        {"line": line, "id": name or None, **_outcome(results.get(index))}
        for index, line, name in places
    ]
    return {
        "id": evaluation.id,
        "state": state_of(evaluation),
        "error": str(evaluation.cause) or None,
        "seed": plan.seed,
        "total_rows": evaluation.total,
        **(figures["variants"][0] if report else {}),
        **figures,
        "bad_rows": [problem.as_json() for problem in evaluation.problems],
        "failed_rows": [row for row in rows if "message" in row],
        "unfinished_rows": [row for row in rows if not row.keys() & {"message", "picks"}],
        "results": [row for row in rows if "picks" in row],
    }


def _outcome(result: RowResult | None) -> dict[str, Any]:
    """Candidates are numbered from 0, as they stand in the file."""
    if result is None:
        return {}
    if result.error:
        return {"message": str(result.error)}
    return {
        "correct": [right for _, right in sorted(zip(result.order, result.correct, strict=True))],
        "picks": [result.order[trial.winner] for trial in result.trials],
        "outcomes": [trial.outcome for trial in result.trials],
        "runs": [trial.run for trial in result.trials],
    }


def as_csv(evaluation: Evaluation) -> str:
    """A line for each row and variant. `pick` counts from 1, like numbered columns."""
    labels, results = plan_of(evaluation).labels(), results_of(evaluation, RowResult)
    blank = [""] * 5
    lines = [[p.line, p.id, "", *blank, "bad", "", str(p.message)] for p in evaluation.problems]
    for index, *row in rows_of(evaluation).values_list("index", "line", "name", "title"):
        result = results.get(index, RowResult())
        if not result.trials:
            outcome = "failed" if result.error else "unfinished"
            lines.append([*row, *blank, outcome, "", str(result.error)])
        for label, trial in zip(labels, result.trials, strict=False):
            candidates = [len(result.correct), sum(result.correct)]
            pick = [result.order[trial.winner] + 1, int(result.correct[trial.winner])]
            ending = [trial.outcome, trial.run, str(trial.error)]
            lines.append([*row, label, *candidates, *pick, *ending])
    return BOM + "".join(map(csv_line, [CSV_COLUMNS, *sorted(lines, key=itemgetter(0))]))


def as_text(output: Mapping[str, Any]) -> Iterator[str]:
    report = msgspec.convert(output, EvaluationReport)
    left_out = {"not yet scored": output["total_rows"] - report.rows}
    left_out["bad in the file"] = len(output["bad_rows"])
    yield ", ".join([f"{report.rows} rows", *(f"{n} {why}" for why, n in left_out.items() if n)])
    if missing := labels.without_answer(report):
        yield missing
    yield ""
    baselines = {
        "pass@1": report.pass_at_1,
        "longest": report.longest,
        "shortest": report.shortest,
        "majority": report.majority,
    }
    table = [
        ["", "right", "95% interval", "gain", "95% interval", "calls", "tokens", "cost", "time"]
    ]
    table += [[k, labels.percent(share)] for k, share in baselines.items() if share is not None]
    table += [
        [
            f"selected by {variant.label}",
            labels.percent(variant.selected),
            labels.share_range(variant.selected_interval),
            labels.points(variant.gain),
            labels.points_range(variant.gain_interval),
            f"{variant.calls:,}",
            f"{variant.tokens:,}",
            money(variant.cost),
            f"{variant.seconds:,.1f} s",
        ]
        for variant in report.variants
    ]
    yield from _aligned([*table, ["oracle", labels.percent(report.oracle)]])
    yield ""
    if len((best := report.variants[report.best]).by_n) > 2:
        yield f"With fewer candidates, estimated for {best.label}:"
        curve = [
            [
                str(at.n),
                *map(labels.percent, (at.selected, at.oracle)),
                f"{at.tokens:,}",
                money(at.cost),
            ]
            for at in best.by_n
        ]
        yield from _aligned([["N", "selected", "oracle", "tokens", "cost"], *curve])
        yield ""
    if len(report.variants) > 1 and not best.picked_at_random:
        yield f"Best: {best.label}"
        if close := [variant.label for variant in report.variants if variant.is_as_good_as_best]:
            yield f"Too close to it to call: {'; '.join(close)}"
    yield labels.conclusion(report)[1]
    for variant in report.variants:
        flips = f"{variant.order_flips} of {variant.pairs_in_both_orders} pairs"
        troubles = f"{labels.troubles(variant)} {variant.first_error}".strip()
        troubles = troubles or "No failed verdicts or fallbacks."
        order = f"{flips} changed winner with the order. " if variant.pairs_in_both_orders else ""
        yield f"{variant.label}: {order}{troubles}"


def _aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(len(row[i]) for row in table if i < len(row)) for i in range(len(table[0]))]
    for name, *cells in table:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
