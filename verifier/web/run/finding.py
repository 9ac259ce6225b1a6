"""What the views of a run share."""

from collections.abc import Iterable
from typing import Any

from asgiref.sync import sync_to_async
from django.db import Error as DatabaseError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from msgspec.structs import replace

from verifier.core.runs.record import RunRecord
from verifier.services.runtime import get_runtime
from verifier.storage.history.models import StoredRun


async def run_or_404(run_id: str) -> RunRecord:
    """A record that holds still, with as much as is known of a run in another process."""
    runtime = get_runtime()
    run = await runtime.find_run(run_id)
    live = runtime.board.cards().get(run_id)
    if live is not None and run is None and live.running:  # reported, but not yet stored
        return live.snapshot()
    if run is None:
        raise Http404
    if live is not None and run.outcome == "running":
        return replace(live.snapshot(), conversation=run.conversation, parameters=run.parameters)
    return run


async def deleted_among(run_ids: Iterable[str]) -> set[str]:
    """Those that history does not hold, and is not about to."""
    recorder = get_runtime().recorder
    written = {each for each in run_ids if each.isalnum() and not recorder.unwritten(each)}
    stored = StoredRun.objects.filter(id__in=written).values_list("id", flat=True)
    try:
        return written - {each async for each in stored}
    except DatabaseError:  # the status strip reports it, and a chat goes on without history
        return set()


async def render_aside(
    request: HttpRequest, template: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """In a thread, since waiting for Markdown would stall the gateway's streams."""
    return await sync_to_async(render)(request, template, context, status=status)
