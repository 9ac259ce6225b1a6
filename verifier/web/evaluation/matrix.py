"""The table of an evaluation's rows, with what each variant picked."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.utils.translation import gettext_lazy as _

from verifier.evaluation.models import Evaluation
from verifier.evaluation.results import RowResult
from verifier.storage.batches.store import rows_of
from verifier.storage.files.problems import place_of
from verifier.storage.history.models import Candidate

PAGE_SIZE = 25
EXCERPT_LENGTH = 160


def _picks(result: RowResult) -> set[bool]:
    return {result.correct[trial.winner] for trial in result.trials}


FILTERS: dict[str, tuple[object, Callable[[RowResult], bool]]] = {
    "all": (_("All"), lambda result: True),
    "missed": (_("Missed a right answer"), lambda r: any(r.correct) and False in _picks(r)),
    "split": (_("Results differ"), lambda result: len(_picks(result)) > 1),
    "failed": (_("Failures"), lambda r: bool(r.error) or any(t.error for t in r.trials)),
}


def matrix(
    evaluation: Evaluation, results: Mapping[int, RowResult], query: Mapping[str, Any]
) -> dict[str, Any]:
    matching = {
        name: [index for index, result in results.items() if applies(result)]
        for name, (_label, applies) in FILTERS.items()
    }
    show = query["show"] if query.get("show") in FILTERS else "all"
    page = Paginator(matching[show], PAGE_SIZE).get_page(query.get("page"))
    rows = rows_of(evaluation).filter(index__in=list(page)).values("index", "line", "name", "title")
    excerpts = _excerpts(trial.run for index in page for trial in results[index].trials)

    def shown(result: RowResult) -> dict[str, object]:
        cells = [
            {"trial": t, "right": result.correct[t.winner], "excerpt": excerpts.get(t.run)}
            for t in result.trials
        ]
        return {"result": result, "right": sum(result.correct), "cells": cells}

    return {
        "show": show,
        "filters": [
            (name, label, len(matching[name]))
            for name, (label, _applies) in FILTERS.items()
            if matching[name] or name == show
        ],
        "page": page,
        "rows": [
            {
                "title": row["title"],
                "place": place_of(row["line"], evaluation.unit, row["name"]),
                **shown(results[row["index"]]),
            }
            for row in rows
        ],
    }


def _excerpts(runs: Iterable[str]) -> dict[str, str]:
    """The start of each run's winner. A run that was deleted has no entry."""
    winners = Candidate.objects.filter(run_id__in=list(runs), index=F("run__winner"))
    return {
        run: (document.get("text") or " ".join(c["name"] for c in document.get("tool_calls", ())))[
            :EXCERPT_LENGTH
        ]
        for run, document in winners.values_list("run_id", "document")
    }
