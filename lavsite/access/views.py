"""Logging in with the token, and out."""

from typing import cast

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from lavsite.access import logins
from lavsite.access.tokens import address_of, throttle
from verifier.core.errors import LavError

# Hides the button for logging out.
_OUTSIDE: dict[str, object] = {"login_required": False}


def login_state(request: HttpRequest) -> dict[str, bool]:
    return {"login_required": bool(settings.LAV_TOKEN)}


@never_cache
async def login(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    if not (wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)):
        wanted = "/"
    response = HttpResponseRedirect(wanted)
    if not settings.LAV_TOKEN:
        return response
    if request.method != "POST":
        return await sync_to_async(render)(request, "access/login.html", _OUTSIDE)
    offered = request.POST.get("token", "").strip().encode()
    try:
        await throttle.check(address_of(cast(ASGIRequest, request).scope), [offered])  # type: ignore[arg-type]
    except LavError as error:
        return await sync_to_async(render)(
            request, "access/login.html", _OUTSIDE | {"error": str(error)}, status=error.status
        )
    response.set_cookie(
        logins.COOKIE,
        await logins.log_in(),
        max_age=logins.LIFETIME,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


async def logout(request: HttpRequest) -> HttpResponse:
    if not settings.LAV_TOKEN:
        return redirect("/")
    if request.method != "POST":
        return await sync_to_async(render)(request, "access/logout.html")
    await logins.log_out(request.COOKIES.get(logins.COOKIE, ""))
    response = redirect("login")
    response.delete_cookie(logins.COOKIE, samesite="Lax")
    return response
