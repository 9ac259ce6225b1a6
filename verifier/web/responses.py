"""How the views of pages refuse, move on, and hand over a file."""

from collections.abc import AsyncIterator, Callable, Coroutine
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header

from verifier.core.errors import InvalidRequest, LavError

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def explained(view: View) -> View:
    """Answers a LavError in plain text, which the page shows in a toast."""

    @wraps(view)
    async def respond(request: HttpRequest, **arguments: str) -> HttpResponseBase:
        try:
            return await view(request, **arguments)
        except LavError as error:
            parts = error.fields.values() if isinstance(error, InvalidRequest) else [str(error)]
            return HttpResponse(" ".join(parts), "text/plain; charset=utf-8", status=error.status)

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
