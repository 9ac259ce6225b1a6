"""An evaluation as JSON, as a spreadsheet, and as text for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from verifier.core.figures import money
from verifier.core.runs.cost import Prices
from verifier.evaluation import labels
from verifier.evaluation.models import Evaluation
from verifier.evaluation.report import EvaluationReport, build_report
from verifier.evaluation.results import RowResult
from verifier.evaluation.store import plan_of, results_of, rows_of, state_of
from verifier.storage.files.spreadsheet import BOM, csv_line

CSV_COLUMNS = (
    *("line", "id", "prompt", "variant", "candidates", "right_candidates"),
    *("pick", "pick_is_right", "outcome", "run", "error"),
)


def as_json(evaluation: Evaluation, prices: Prices) -> dict[str, Any]:
    """The figures at the top level are the first variant's: the best one's would be flattered."""
    plan, results = plan_of(evaluation), results_of(evaluation)
    report = build_report(plan, list(results.values()), prices)
    figures: Any = msgspec.to_builtins(report) if report else {"rows": 0, "variants": []}
    places = rows_of(evaluation).values_list("index", "line", "name")
    rows = [_row(line, name, results[index]) for index, line, name in places if index in results]
    return {
        "id": evaluation.id,
        "state": state_of(evaluation),
        "error": evaluation.error or None,
        "seed": plan.seed,
        "total_rows": evaluation.total,
        **(figures["variants"][0] if report else {}),
        **figures,
        "bad_rows": evaluation.bad_rows,
        "failed_rows": [row for row in rows if "message" in row],
        "results": [row for row in rows if "message" not in row],
    }


def _row(line: int, name: str, result: RowResult) -> dict[str, Any]:
    """Candidates are numbered from 0, as they stand in the file."""
    if result.error:
        return {"line": line, "message": result.error}
    return {
        "line": line,
        "id": name or None,
        "correct": [right for _, right in sorted(zip(result.order, result.correct, strict=True))],
        "picks": [result.order[trial.winner] for trial in result.trials],
        "outcomes": [trial.outcome for trial in result.trials],
        "runs": [trial.run for trial in result.trials],
    }


def as_csv(evaluation: Evaluation) -> str:
    """A line for each row and variant. `pick` counts from 1, like numbered columns."""
    labels, results = plan_of(evaluation).labels(), results_of(evaluation)
    lines = [csv_line(CSV_COLUMNS)]
    for index, *row in rows_of(evaluation).values_list("index", "line", "name", "title"):
        result = results.get(index, RowResult())
        if result.error:
            lines.append(csv_line([*row, *[""] * 5, "failed", "", result.error]))
        for label, trial in zip(labels, result.trials, strict=False):
            candidates = [len(result.correct), sum(result.correct)]
            pick = [result.order[trial.winner] + 1, int(result.correct[trial.winner])]
            ending = [trial.outcome, trial.run, trial.error]
            lines.append(csv_line([*row, label, *candidates, *pick, *ending]))
    return BOM + "".join(lines)


def as_text(output: Mapping[str, Any]) -> Iterator[str]:
    report = msgspec.convert(output, EvaluationReport)
    left_out = {"not yet scored": output["total_rows"] - report.rows}
    left_out["bad in the file"] = len(output["bad_rows"])
    yield ", ".join([f"{report.rows} rows", *(f"{n} {why}" for why, n in left_out.items() if n)])
    yield ""
    baselines = {"pass@1": report.pass_at_1, "longest": report.longest, "majority": report.majority}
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
    if len(report.variants) > 1:
        yield f"Best: {report.variants[report.best].label}"
        if close := [variant.label for variant in report.variants if variant.is_as_good_as_best]:
            yield f"Too close to it to call: {'; '.join(close)}"
    yield labels.conclusion(report)[1]
    for variant in report.variants:
        flips = f"{variant.order_flips} of {variant.pairs_in_both_orders} pairs"
        troubles = labels.troubles(variant) or "No failed verdicts or fallbacks."
        yield f"{variant.label}: {flips} changed winner with the order. {troubles}"


def _aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(len(row[i]) for row in table if i < len(row)) for i in range(len(table[0]))]
    for name, *cells in table:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
