"""The history page, and what can be done from it."""

from collections.abc import AsyncIterator
from typing import Any, get_args
from urllib.parse import urlencode

from channels.db import database_sync_to_async
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    QueryDict,
)
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from verifier.core.errors import InvalidRequest, NotFound
from verifier.core.runs.cost import cost_of
from verifier.core.runs.record import Origin
from verifier.services.runkinds import KINDS
from verifier.services.runtime import get_runtime
from verifier.storage.history.deletion import delete_chosen, delete_runs
from verifier.storage.history.exports import export, format_named
from verifier.storage.history.filters import NEWEST_FIRST, Filters
from verifier.storage.history.labels import OUTCOME_LABELS, REASON_LABELS
from verifier.storage.history.models import StoredRun
from verifier.storage.history.paging import cursor_of, page_of, up_to
from verifier.storage.history.rows import outlines_of
from verifier.web.history.choices import filter_choices
from verifier.web.history.excerpts import excerpts_of, pattern_for
from verifier.web.responses import attachment, explained

#: A search counts this many matches at most. No page holds more.
MOST_COUNTED = 500


@require_safe
async def runs(request: HttpRequest) -> HttpResponse:
    await get_runtime().recorder.flush()
    return await database_sync_to_async(_page)(request)


@require_POST
@explained
async def delete(request: HttpRequest) -> HttpResponse:
    """Deletes the runs given as `id`, or with `up_to`, all that match the URL's filters."""
    filters = Filters(request.GET)
    await get_runtime().recorder.flush()
    if "up_to" in request.POST:
        deleted = await database_sync_to_async(delete_runs)(up_to(filters.runs(), request.POST))
    else:
        chosen = [run_id for run_id in request.POST.getlist("id") if run_id.isalnum()]
        deleted = await database_sync_to_async(delete_chosen)(chosen)
    return redirect(f"{reverse('runs')}?{urlencode(filters.given | {'deleted': deleted})}")


@require_safe
@explained
async def download(request: HttpRequest) -> HttpResponseBase:
    form, matching = format_named(request.GET.get("format", "jsonl")), Filters(request.GET).runs()
    runtime = get_runtime()
    await runtime.recorder.flush()
    pieces = export(matching, form, runtime.config.current.prices)
    first = await anext(pieces, b"")
    if not first and "text/html" in request.headers.get("Accept", ""):  # a script wants its file
        raise NotFound(str(form.why_empty))

    async def content() -> AsyncIterator[bytes]:
        yield form.header + first
        async for piece in pieces:
            yield piece

    return attachment(form.file_name, form.content_type, content())


def _page(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    given = filters.given
    deleted = request.GET.get("deleted", "")
    context: dict[str, Any] = {
        "given": given,
        "query": urlencode(given),
        "kinds": KINDS.values(),
        "outcomes": OUTCOME_LABELS,
        "origins": get_args(Origin),
        "reason": REASON_LABELS.get(given.get("reason", ""), given.get("reason")),
        "deleted": int(deleted) if deleted.isdecimal() and len(deleted) < 12 else None,
        **filter_choices(given.get("model", ""), given.get("session", ""), given.get("key", "")),
    }
    try:
        context |= _results(filters, request.GET)
    except InvalidRequest as error:
        status = 422 if "HX-Request" in request.headers else 400
        return render(request, "history/runs.html", context | {"problem": error}, status=status)
    return render(request, "history/runs.html", context)


def _results(filters: Filters, query: QueryDict) -> dict[str, Any]:
    matching, words = filters.runs(), filters.given.get("q", "")
    if words:
        # Looking up a common word takes most of the page's time, so it is done once if possible.
        found = list(matching.values_list("id", flat=True)[: MOST_COUNTED + 1])
        total, newest = len(found), StoredRun.objects.filter(id__in=found[:1]).first()
        if total <= MOST_COUNTED or not (query.get("before") or query.get("after")):
            matching = StoredRun.objects.filter(id__in=found).order_by(*NEWEST_FIRST)
    else:
        total, newest = matching.count(), matching.first()
    page = page_of(matching, query)
    searched, prices = pattern_for(words), get_runtime().config.current.prices
    is_capped = bool(words) and total > MOST_COUNTED
    return {
        "page": page,
        "rows": [
            (record, excerpts_of(record, searched), cost_of(record, prices))
            for record in outlines_of(page.runs)
        ],
        "total": MOST_COUNTED if is_capped else total,
        "is_capped": is_capped,
        "hides_rows": filters.hides_evaluations
        and StoredRun.objects.filter(batch__gt="", origin="eval").exists(),
        "up_to": newest and cursor_of(newest),
    }
