"""The evaluation pages, and what can be done from them."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial, wraps

from channels.db import database_sync_to_async
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import aget_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from verifier.core.errors import InvalidRequest, LavError
from verifier.core.wire.codec import encode
from verifier.evaluation.deletion import delete_evaluation
from verifier.evaluation.examples import Example, read_examples
from verifier.evaluation.models import Evaluation
from verifier.evaluation.output import as_csv, as_json
from verifier.evaluation.reading.roles import ROLES
from verifier.evaluation.runner import Runner
from verifier.evaluation.store import plan_of
from verifier.services.background import start_work
from verifier.services.runtime import get_runtime
from verifier.storage.batches import store
from verifier.storage.files.reading import Table
from verifier.storage.files.spreadsheet import CSV_TYPE
from verifier.web.columns import Upload, read_upload, show_columns
from verifier.web.evaluation import pages
from verifier.web.evaluation.forms import labelled, read_options
from verifier.web.responses import View, attachment, explained, go_to

STOP_SECONDS = 10


def _of_evaluation(
    view: Callable[[HttpRequest, Evaluation], Awaitable[HttpResponseBase]],
) -> View:
    @explained
    @wraps(view)
    async def found(request: HttpRequest, evaluation_id: str) -> HttpResponseBase:
        return await view(request, await aget_object_or_404(Evaluation, id=evaluation_id))

    return found


@require_safe
async def index(request: HttpRequest) -> HttpResponse:
    context = await database_sync_to_async(pages.index)(get_runtime().config.current, request.GET)
    return render(request, "evaluation/index.html", context)


@require_POST
@explained
async def columns(request: HttpRequest) -> HttpResponse:
    return await show_columns(request, partial(_examples, request), ROLES)


@require_POST
@explained
async def start(request: HttpRequest) -> HttpResponse:
    try:
        name, table = await read_upload(request, partial(_examples, request))
        return await _run(await Runner.for_table(get_runtime(), name, table, read_options(request)))
    except store.AlreadyRunning as running:
        return go_to("evaluation", running.batch_id)
    except InvalidRequest as error:
        raise labelled(error) from None


@require_safe
async def detail(request: HttpRequest, evaluation_id: str) -> HttpResponse:
    """The page; or with `seen`, its live part if that has changed."""
    runtime, seen = get_runtime(), request.GET.get("seen")
    if seen and not await Evaluation.objects.filter(id=evaluation_id).aexists():
        return go_to("evaluations")
    evaluation = await aget_object_or_404(Evaluation, id=evaluation_id)
    version = await database_sync_to_async(pages.version_of)(evaluation, runtime)
    if version == seen:
        return HttpResponse(status=204)
    await runtime.recorder.flush()
    context = await database_sync_to_async(pages.detail)(evaluation, runtime, request.GET)
    template = "evaluation/live.html" if seen else "evaluation/detail.html"
    return render(request, template, context | {"version": version})


@require_POST
@_of_evaluation
async def stop(request: HttpRequest, evaluation: Evaluation) -> HttpResponse:
    await _stop(evaluation)
    return go_to("evaluation", evaluation.id)


@require_POST
@_of_evaluation
async def resume(request: HttpRequest, evaluation: Evaluation) -> HttpResponse:
    return await _run(await Runner.resuming(get_runtime(), evaluation))


@require_POST
@_of_evaluation
async def apply(request: HttpRequest, evaluation: Evaluation) -> HttpResponse:
    config = get_runtime().config
    variants = {str(n): variant for n, variant in enumerate(plan_of(evaluation).variants, 1)}
    if (number := request.POST.get("variant", "")) not in variants:
        raise InvalidRequest({"variant": _("Must be one of: %s.") % ", ".join(variants)})
    await database_sync_to_async(config.save_settings)(variants[number].changes(config.current))
    return go_to("evaluation", evaluation.id, applied=number)


@require_POST
@_of_evaluation
async def delete(request: HttpRequest, evaluation: Evaluation) -> HttpResponse:
    await _stop(evaluation)
    await get_runtime().recorder.flush()
    await database_sync_to_async(delete_evaluation)(evaluation.id)
    return go_to("evaluations")


@require_safe
@_of_evaluation
async def download_json(request: HttpRequest, evaluation: Evaluation) -> HttpResponseBase:
    prices = get_runtime().config.current.prices
    output = await database_sync_to_async(as_json)(evaluation, prices)
    return attachment(f"lav-eval-{evaluation.id}.json", "application/json", encode(output))


@require_safe
@_of_evaluation
async def download_csv(request: HttpRequest, evaluation: Evaluation) -> HttpResponseBase:
    text = await database_sync_to_async(as_csv)(evaluation)
    return attachment(f"lav-eval-{evaluation.id}.csv", CSV_TYPE, text.encode())


def _examples(request: HttpRequest, upload: Upload) -> Table[Example]:
    return read_examples(upload.data, read_options(request).match, upload.columns)


async def _run(runner: Runner) -> HttpResponse:
    await start_work(runner.run, key=runner.batch.id)
    return go_to("evaluation", runner.batch.id)


async def _stop(evaluation: Evaluation) -> None:
    """Waits until the process that runs it, whichever that is, has let go."""
    await database_sync_to_async(store.stop)(evaluation)
    for _tenth in range(10 * STOP_SECONDS):
        current = await Evaluation.objects.filter(id=evaluation.id).afirst()
        if current is None or store.state_of(current) != "running":
            return
        await asyncio.sleep(0.1)
    raise LavError(detail=_("The evaluation has not stopped yet. Try again in a moment."))
