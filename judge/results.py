"""A judgment as scripts, agents and terminals get it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from judge.judgment import Entry, Judgment, Standing
from judge.labels import advice_for, notice_for
from judge.rewards import STAGES, Scores
from verifier.storage.files.problems import Problem

SHEET_COLUMNS = (
    *("line", "id", "user", "candidate", "reply", "error", "rank"),
    *Scores.__struct_fields__,
    *("R_reas", "R_resp", "R_total", "weakest"),
    *(f"{stage}_note" for stage in STAGES),
    "state",
)

_DIGITS = 4
_HEADINGS = ("id", "P", "M", "S", "content", "tone", "gates", "R_reas", "R_resp", "R_total", "A")


def result_of(judgment: Judgment, run_id: str) -> dict[str, Any]:
    standings = judgment.standings()
    place = {} if judgment.line is None else {"line": judgment.line, "id": judgment.label or None}
    return place | {
        "winner": standings[0].entry.id if standings else None,
        "table": [_row(standing) for standing in standings],
        "failed": [{"id": entry.id, "error": entry.cause} for entry in judgment.failed],
        "notice": notice_for(judgment, standings) or None,
        "tau": judgment.tau,
        "run": run_id,
    }


def text_table(result: Mapping[str, Any]) -> str:
    """P, M and S are the stages: perception, mental state and strategy."""
    rows = result["table"]
    lines = []
    if rows:
        cells = [_HEADINGS, *map(_cells, rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines.append(f"Winner: {result['winner']} (tau {result['tau']:g})")
        lines += ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
    lines += [
        f"{row['id']} weakest: {', '.join(row['weakest']) or 'none'}. {row['advice']}"
        for row in rows
    ]
    lines += [f"{failure['id']} was not judged: {failure['error']}" for failure in result["failed"]]
    return "\n".join([*lines, result["notice"]] if result["notice"] else lines)


def listed_result(row: Judgment | Problem, run_id: str) -> dict[str, Any]:
    """A line of a file's download. Rows that were not judged have the same keys."""
    if isinstance(row, Judgment):
        return result_of(row, run_id) | {"run": run_id or None, "state": _state(row.entries)}
    nothing = Judgment(user="", tau=0, entries=[], line=row.line, label=row.id)
    return listed_result(nothing, "") | {"notice": str(row.message), "tau": None, "state": "bad"}


def sheet_rows(row: Judgment | Problem) -> Iterator[list[object]]:
    """A row of SHEET_COLUMNS for each reply, or one for a bad row."""
    if isinstance(row, Problem):
        cells = {"line": row.line, "id": row.id, "error": str(row.message), "state": "bad"}
        yield [cells.get(column, "") for column in SHEET_COLUMNS]
    else:
        yield from _reply_rows(row)


def _reply_rows(judgment: Judgment) -> Iterator[list[object]]:
    judged = {
        row["id"]: {
            **row,
            **row["scores"],
            **{f"{stage}_note": note for stage, note in row["notes"].items()},
            "rank": rank,
            "weakest": " ".join(row["weakest"]),
        }
        for rank, row in enumerate(map(_row, judgment.standings()), 1)
    }
    case = {"line": judgment.line, "id": judgment.label, "user": judgment.user}
    for entry in judgment.entries:
        reply = {"candidate": entry.id, "reply": entry.text, "error": entry.cause}
        cells = judged.get(entry.id, {}) | case | reply | {"state": _state([entry])}
        yield [cells.get(column, "") for column in SHEET_COLUMNS]


def _state(entries: Sequence[Entry]) -> str:
    if not all(entry.assessment or entry.error for entry in entries):
        return "unfinished"
    return "judged" if any(entry.assessment for entry in entries) else "failed"


def _row(standing: Standing) -> dict[str, Any]:
    reward = standing.reward
    return {
        "id": standing.entry.id,
        "scores": asdict(standing.assessment.scores),
        "notes": standing.assessment.notes,
        "R_reas": round(reward.reasoning, _DIGITS),
        "gates": [int(gate) for gate in reward.gates],
        "R_resp": round(reward.response, _DIGITS),
        "R_total": round(reward.total, _DIGITS),
        **({"A": [round(a, _DIGITS) for a in standing.credit]} if standing.credit else {}),
        "weakest": list(reward.weakest),
        "advice": advice_for(standing),
    }


def _cells(row: Mapping[str, Any]) -> tuple[str, ...]:
    return (
        row["id"],
        *(f"{score:g}" for score in row["scores"].values()),
        "/".join("open" if gate else "closed" for gate in row["gates"]),
        *(f"{row[name]:.3f}" for name in ("R_reas", "R_resp", "R_total")),
        " ".join(f"{credit:+.2f}" for credit in row.get("A", ())) or "-",
    )
