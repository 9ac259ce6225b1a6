"""Uploading a file, and its results."""

from contextlib import suppress
from copy import copy
from functools import partial

from channels.db import database_sync_to_async
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import aget_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from judge import store
from judge.batches import FileRunner
from judge.checking import checked_tau, judge_target
from judge.files import ROLES, read_cases
from judge.judgment import BATCH_KIND, Judgment
from judge.models import EchoFile
from judge.results import SHEET_COLUMNS, listed_result, sheet_rows
from judge.views import tau_in
from verifier.core.errors import InvalidRequest
from verifier.core.runs.record import RunRecord
from verifier.services.background import start_work
from verifier.services.runtime import get_runtime
from verifier.storage.batches.store import AlreadyRunning, CannotStart
from verifier.storage.files.jsonl import JSONL_TYPE, json_lines
from verifier.storage.files.problems import Problem
from verifier.storage.files.reading import Table
from verifier.storage.files.spreadsheet import BOM, CSV_TYPE, csv_line
from verifier.storage.history.deletion import delete_chosen
from verifier.web.columns import Upload, read_upload, show_columns
from verifier.web.responses import attachment, explained, go_to

ROWS_ON_A_PAGE = 50
_TYPES = {"csv": CSV_TYPE, "jsonl": JSONL_TYPE}


@require_POST
@explained
async def columns(request: HttpRequest) -> HttpResponse:
    return await show_columns(request, partial(_cases, request), ROLES)


@require_POST
@explained
async def upload(request: HttpRequest) -> HttpResponse:
    runtime = get_runtime()
    _require_content()
    target = judge_target(runtime.config.current, request.POST.get("model"))
    name, cases = await read_upload(request, partial(_cases, request))
    try:
        runner = await FileRunner.for_table(runtime, name, cases, target, "dashboard")
    except AlreadyRunning as running:
        return go_to("judge-file", running.batch_id)
    await start_work(runner.run, key=runner.batch.pk)
    return go_to("judge-file", runner.batch.pk)


@require_POST
@explained
async def resume(request: HttpRequest, run_id: str) -> HttpResponse:
    runtime, run = get_runtime(), await _file(run_id)
    _require_content()
    target = judge_target(runtime.config.current, run.verifier_model, run.verifier_route)
    with suppress(AlreadyRunning):
        file = await aget_object_or_404(EchoFile, pk=run_id)
        await start_work((await FileRunner.resuming(runtime, file, target)).run, key=run_id)
    return go_to("judge-file", run_id)


@require_safe
async def page(request: HttpRequest, run_id: str) -> HttpResponse:
    # A copy: were the run to end meanwhile, the page would take these rows for all of them.
    run = copy(await _file(run_id))
    await get_runtime().recorder.flush()
    context = await database_sync_to_async(_rows)(run_id, request.GET.get("page"))
    template = "judge/rows.html" if "HX-Request" in request.headers else "judge/batch.html"
    response = render(request, template, {"run": run, **context})
    response["Vary"] = "HX-Request"
    return response


@require_safe
async def download(request: HttpRequest, run_id: str, suffix: str) -> HttpResponseBase:
    run = await _file(run_id)
    if suffix not in _TYPES:
        raise Http404
    name = f"{run.title.rpartition('.')[0] or run_id}-judged.{suffix}"
    return attachment(name, _TYPES[suffix], await database_sync_to_async(_listing)(run, suffix))


@require_POST
@explained
async def delete(request: HttpRequest, run_id: str) -> HttpResponse:
    if (await _file(run_id)).outcome == "running":
        raise InvalidRequest({"file": _("Stop it first.")})
    await database_sync_to_async(delete_chosen)([run_id])
    return redirect("judge")


def _cases(request: HttpRequest, upload: Upload) -> Table[Judgment]:
    tau = checked_tau(get_runtime().config.current, tau_in(request.POST))
    return read_cases(upload.data, tau, upload.columns)


def _require_content() -> None:
    if not get_runtime().config.current.history.store_content:
        raise CannotStart(
            detail=_(
                "History is set to keep no content, so the results would be lost. "
                "Change that in Settings, or use “lav echo FILE”."
            )
        )


async def _file(run_id: str) -> RunRecord:
    run = await get_runtime().find_run(run_id)
    if run is None or run.kind != BATCH_KIND:
        raise Http404
    return run


def _rows(run_id: str, number: str | None) -> dict[str, object]:
    listed = Paginator(store.row_runs(run_id), ROWS_ON_A_PAGE).get_page(number)
    unit = EchoFile.objects.filter(pk=run_id).values_list("unit", flat=True).first()
    rows = store.load_rows(list(listed))
    return {"page": listed, "rows": rows, "unit": unit, "open_rows": store.count_open(run_id)}


def _listing(file: RunRecord, suffix: str) -> bytes:
    """Every row of the file in its order, whatever became of it."""
    rows: list[tuple[Judgment | Problem, str]] = [(row, "") for row in store.left_out(file)]
    for run in store.load_rows(store.row_runs(file.id)):
        if judgment := Judgment.from_detail(run.detail):
            rows.append((judgment, run.id))
    rows.sort(key=lambda pair: pair[0].line or 0)
    if suffix == "jsonl":
        return json_lines(listed_result(row, run_id) for row, run_id in rows)
    lines = (line for row, _run_id in rows for line in sheet_rows(row))
    return (BOM + "".join(map(csv_line, [SHEET_COLUMNS, *lines]))).encode()
