"""The parts of a run's page that load when someone asks for them."""

from asgiref.sync import sync_to_async
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from verifier.web.run.conversation import ShownTurn, inline_image, stretch
from verifier.web.run.diff import diff_of
from verifier.web.run.finding import render_aside, run_or_404
from verifier.web.run.grid import verdicts_by_cell


@require_safe
async def pair(request: HttpRequest, run_id: str, a: int, b: int) -> HttpResponse:
    """The verdicts of one cell. Candidates are numbered from 1 here, as on the page."""
    run = await run_or_404(run_id)
    if "HX-Request" not in request.headers:
        return redirect(reverse("run", args=[run.id]) + "#timeline")
    verdicts = verdicts_by_cell(run)[a - 1, b - 1]
    context = {"run": run, "a": a, "b": b, "verdicts": verdicts}
    return await render_aside(request, "run/pair.html", context)


@require_safe
async def diff(request: HttpRequest, run_id: str) -> HttpResponse:
    run = await run_or_404(run_id)
    by_number = {str(candidate.index + 1): candidate for candidate in run.candidates}
    left, right = (by_number.get(request.GET.get(side, "")) for side in ("left", "right"))
    if left is None or right is None:
        raise Http404
    rows = await sync_to_async(diff_of)(left, right)
    same = all(row.kind == "same" for row in rows)
    context = {"left": left, "right": right, "rows": rows, "same": same}
    return await render_aside(request, "run/diff.html", context)


@require_safe
async def instructions(request: HttpRequest, run_id: str) -> HttpResponse:
    run = await run_or_404(run_id)
    return await render_aside(request, "run/instructions.html", {"run": run})


@require_safe
async def turns(request: HttpRequest, run_id: str, start: int, end: int) -> HttpResponse:
    run = await run_or_404(run_id)
    context = {"run": run, "turns": stretch(run.conversation, start, end)}
    return await render_aside(request, "run/turns.html", context)


@require_safe
async def whole_turn(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    run = await run_or_404(run_id)
    if index >= len(run.conversation.turns):
        raise Http404
    context = {"run": run, "turns": [ShownTurn(index, run.conversation.turns[index], whole=True)]}
    return await render_aside(request, "run/turns.html", context)


@require_safe
async def image(request: HttpRequest, run_id: str, index: int, image: int) -> HttpResponse:
    run = await run_or_404(run_id)
    try:
        media_type, content = inline_image(run.conversation.turns[index].images[image])
    except (IndexError, ValueError) as error:
        raise Http404 from error
    return HttpResponse(content, media_type, headers={"X-Content-Type-Options": "nosniff"})
