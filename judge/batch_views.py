"""Uploading a file, and its results."""

import asyncio
from collections.abc import AsyncIterator
from copy import copy

from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from judge.batches import Batch
from judge.checking import checked_tau, judge_target
from judge.files import read_cases
from judge.judgment import BATCH_KIND, Judgment
from judge.results import SHEET_COLUMNS, result_of, sheet_rows
from judge.views import tau_in
from verifier.core.errors import LavError
from verifier.core.runs.record import RunRecord
from verifier.services.background import in_background
from verifier.services.runtime import get_runtime
from verifier.storage.files.jsonl import JSONL_TYPE, json_lines
from verifier.storage.files.reading import MAX_BYTES
from verifier.storage.files.spreadsheet import BOM, CSV_TYPE, csv_line
from verifier.storage.history.deletion import delete_chosen
from verifier.storage.history.models import StoredRun
from verifier.storage.history.rows import summary_of
from verifier.web.responses import attachment, go_to

ROWS_ON_A_PAGE = 50
_TYPES = {"csv": CSV_TYPE, "jsonl": JSONL_TYPE}


@require_POST
async def upload(request: HttpRequest) -> HttpResponse:
    try:
        batch = await _batch_of(request)
    except LavError as error:
        return render(request, "judge/problem.html", {"problem": str(error)}, status=422)
    in_background(batch.judge, key=batch.record.id)
    await asyncio.sleep(0)  # lets the run open, so that its page finds it
    return go_to("judge-file", batch.record.id)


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
    return attachment(name, _TYPES[suffix], _lines(run_id, suffix))


@require_POST
async def delete(request: HttpRequest, run_id: str) -> HttpResponse:
    if (await _file(run_id)).outcome == "running":
        return HttpResponse(_("Stop it first."), status=409, content_type="text/plain")
    await database_sync_to_async(delete_chosen)([run_id])
    return redirect("judge")


async def _batch_of(request: HttpRequest) -> Batch:
    runtime, form = get_runtime(), request.POST
    config = runtime.config.current
    if not config.history.store_content:
        raise LavError(
            _(
                "History is set to keep no content, so the results would be lost. "
                "Change that in Settings, or use “lav echo FILE”."
            )
        )
    if not (files := request.FILES.getlist("file")):
        raise LavError(_("Choose a file first."))
    target = judge_target(config, form.get("model"))
    tau = checked_tau(config, tau_in(form))
    # Unlike `asyncio.to_thread`, this keeps the request's language for the messages.
    read = sync_to_async(read_cases, thread_sensitive=False)
    cases = await read(files[0].read(MAX_BYTES + 1), tau)
    return Batch(runtime, files[0].name or "", cases, target, "dashboard")


async def _file(run_id: str) -> RunRecord:
    run = await get_runtime().find_run(run_id)
    if run is None or run.kind != BATCH_KIND:
        raise Http404
    return run


def _in_file_order(run_id: str) -> QuerySet[StoredRun]:
    return StoredRun.objects.filter(batch=run_id).order_by("created", "id")


def _rows(run_id: str, number: str | None) -> dict[str, object]:
    listed = Paginator(_in_file_order(run_id), ROWS_ON_A_PAGE).get_page(number)
    return {"page": listed, "rows": [summary_of(row) for row in listed]}


async def _lines(run_id: str, suffix: str) -> AsyncIterator[bytes]:
    if suffix == "csv":
        yield (BOM + csv_line(SHEET_COLUMNS)).encode()
    async for row in _in_file_order(run_id).aiterator(200):
        judgment = Judgment.from_detail(summary_of(row).detail)
        if judgment is None:
            continue
        if suffix == "csv":
            yield "".join(map(csv_line, sheet_rows(judgment))).encode()
        else:
            yield json_lines([result_of(judgment, row.id)])
