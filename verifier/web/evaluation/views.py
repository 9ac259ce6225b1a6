"""The evaluation pages, and what can be done from them."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps

from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import aget_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from verifier.core.errors import InvalidRequest, LavError
from verifier.core.settings.declaration import SETTINGS
from verifier.core.wire.codec import encode
from verifier.evaluation import store
from verifier.evaluation.deletion import delete_evaluation
from verifier.evaluation.models import Evaluation
from verifier.evaluation.output import as_csv, as_json
from verifier.evaluation.runner import Runner
from verifier.services.background import in_background
from verifier.services.runtime import get_runtime
from verifier.storage.files.spreadsheet import CSV_TYPE
from verifier.web.evaluation import pages
from verifier.web.evaluation.forms import LABELS, read_form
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
async def start(request: HttpRequest) -> HttpResponse:
    try:
        name, data, options = await sync_to_async(read_form)(request)
        return _run(await Runner.for_file(get_runtime(), name, data, options))
    except store.AlreadyRunning as running:
        return go_to("evaluation", running.evaluation_id)
    except InvalidRequest as error:
        labels = {key: setting.label for key, setting in SETTINGS.items()} | LABELS
        problems = [f"{labels.get(name, name)}: {why}" for name, why in error.fields.items()]
    except LavError as error:
        problems = [str(error)]
    return render(request, "evaluation/problems.html", {"problems": problems}, status=422)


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
    return _run(await Runner.resuming(get_runtime(), evaluation))


@require_POST
@_of_evaluation
async def apply(request: HttpRequest, evaluation: Evaluation) -> HttpResponse:
    config = get_runtime().config
    variants = {str(n): variant for n, variant in enumerate(store.plan_of(evaluation).variants, 1)}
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
    prices = get_runtime().config.current.cost.prices
    output = await database_sync_to_async(as_json)(evaluation, prices)
    return attachment(f"lav-eval-{evaluation.id}.json", "application/json", encode(output))


@require_safe
@_of_evaluation
async def download_csv(request: HttpRequest, evaluation: Evaluation) -> HttpResponseBase:
    text = await database_sync_to_async(as_csv)(evaluation)
    return attachment(f"lav-eval-{evaluation.id}.csv", CSV_TYPE, text.encode())


def _run(runner: Runner) -> HttpResponse:
    in_background(runner.run, key=runner.evaluation.id)
    return go_to("evaluation", runner.evaluation.id)


async def _stop(evaluation: Evaluation) -> None:
    """Waits until the process that runs it, whichever that is, has let go."""
    await database_sync_to_async(store.stop)(evaluation.id)
    for _tenth in range(10 * STOP_SECONDS):
        current = await Evaluation.objects.filter(id=evaluation.id).afirst()
        if current is None or store.state_of(current) != "running":
            return
        await asyncio.sleep(0.1)
    raise LavError(_("The evaluation has not stopped yet. Try again in a moment."))
