"""How the views of pages refuse, move on, and hand over a file."""

from collections.abc import AsyncIterator, Callable, Coroutine
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import content_disposition_header

from verifier.core.errors import LavError

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def explained(view: View) -> View:
    """Answers a LavError with its problem, which static/js/requests.js shows, or as a page."""

    @wraps(view)
    async def respond(request: HttpRequest, **arguments: object) -> HttpResponseBase:
        try:
            return await view(request, **arguments)
        except LavError as error:
            in_page = "HX-Request" in request.headers
            template = "shell/refusal.html" if in_page else "shell/refusal_page.html"
            response = render(request, template, {"error": error}, status=error.status)
            response["LAV-Problem"] = error.code
            return response

    return respond


def go_to(page: str, *arguments: str, **query: str) -> HttpResponse:
    """Has htmx load a whole page, where a redirect would put that page inside a fragment."""
    url = reverse(page, args=arguments, query=query)
    return HttpResponse(status=204, headers={"HX-Redirect": url})


def attachment(
    name: str, content_type: str, content: bytes | AsyncIterator[bytes]
) -> HttpResponseBase:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    if isinstance(content, bytes):
        return HttpResponse(content, content_type, headers=headers)
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)
