"""The shape of every JSON view."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt

from verifier.core.errors import InvalidRequest, LavError, StorageUnavailable
from verifier.core.wire.codec import decode_request, encode

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def read_json(request: HttpRequest) -> dict[str, Any]:
    return decode_request(request.body)


def json_response(value: object, status: int = 200) -> HttpResponse:
    return HttpResponse(encode(value), status=status, content_type="application/json")


def error_response(error: LavError) -> HttpResponse:
    fields = error.fields if isinstance(error, InvalidRequest) else {}
    described = {"message": str(error), "code": error.code, "fields": fields}
    response = json_response({"error": described}, error.status)
    if error.retry_after is not None:
        response["Retry-After"] = round(error.retry_after)
    return response


def endpoint(*methods: str) -> Callable[[Callable[..., Awaitable[object]]], View]:
    """Scripts have no CSRF token. The access guard keeps other sites' pages out instead."""

    def decorate(view: Callable[..., Awaitable[object]]) -> View:
        @csrf_exempt
        @wraps(view)
        async def respond(request: HttpRequest, **arguments: str) -> HttpResponseBase:
            if request.method not in methods:
                message = f"Use {' or '.join(methods)}."
                refusal = {"message": message, "code": "method_not_allowed", "fields": {}}
                response = json_response({"error": refusal}, 405)
                response["Allow"] = ", ".join(methods)
                return response
            try:
                result = await view(request, **arguments)
            except LavError as error:
                return error_response(error)
            except (InterfaceError, OperationalError) as error:
                return error_response(StorageUnavailable(error))
            return result if isinstance(result, HttpResponseBase) else json_response(result)

        return respond

    return decorate
