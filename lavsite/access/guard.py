"""Access control around the whole ASGI application: the gateway and MCP bypass Django."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from django.conf import settings
from django.http import parse_cookie

from lavsite.access import logins
from lavsite.access.client_keys import check_reach, known_key, offered_key
from lavsite.access.hosts import is_loopback
from lavsite.access.origins import check_origin
from lavsite.access.refusals import Response, Unauthorized, is_page, refusal
from lavsite.access.tokens import address_of, is_token, throttle
from verifier.core.errors import LavError
from verifier.core.llm.upstream import CREDENTIAL_HEADERS, VIA_HEADER
from verifier.gateway.app import handles, refuse_own_call
from verifier.gateway.asgi_types import Application, Receive, Scope, Send
from verifier.storage.keys.requester import Forbidden, Requester, requester

LOGIN = "/login/"
#: The login page has a language switch.
OPEN_PATHS = frozenset({"/healthz", LOGIN, "/language/"})
_DOWNLOAD = re.compile(rb"(/export/?|\.\w+)$")
_OWN_HEADER = b"x-lav-token"
_TOKEN_HEADERS = (_OWN_HEADER, *(name.encode() for name in CREDENTIAL_HEADERS))
_TRACE_HEADERS = (b"traceparent", b"tracestate")


class Guard:
    def __init__(self, application: Application) -> None:
        self._application = application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Daphne takes this from a header. Django would cut it off the path that was checked here.
        scope["root_path"] = ""
        headers = dict(scope["headers"])
        offered = [_credential(headers[name]) for name in _TOKEN_HEADERS if name in headers]
        key_name = ""
        try:
            check_origin(scope, headers)
            key = await offered_key(offered)
            needs_credential = settings.LAV_TOKEN and not _is_open(scope)
            if needs_credential and key:
                # Other credentials are ignored, or a key's holder could guess at the token freely.
                check_reach(key, scope)
                key_name = key.name
            elif needs_credential:
                login = await _admit(scope, headers, offered)
                if login and scope["type"] == "websocket":
                    send = logins.until_logout(login, send)
            elif not settings.LAV_TOKEN and _is_remote(scope):
                raise Forbidden("Without LAV_TOKEN, only this machine may call LAV.")
        except LavError as error:
            await _refuse(error, scope, headers, send)
            return
        if settings.LAV_TOKEN or key or _OWN_HEADER in headers:
            scope["headers"] = [pair for pair in scope["headers"] if not _is_for_lav(*pair)]
        # Always set, since a request can inherit the context of its connection's last one.
        trace = (headers.get(name, b"").decode("latin-1") for name in _TRACE_HEADERS)
        requester.set(Requester(key_name, *trace))
        await self._application(scope, receive, send)


def _is_remote(scope: Scope) -> bool:
    return bool(scope.get("client")) and not is_loopback(scope["client"][0])


def _is_open(scope: Scope) -> bool:
    path = scope["path"]
    return scope["type"] == "http" and (path in OPEN_PATHS or path.startswith(settings.STATIC_URL))


async def _admit(scope: Scope, headers: Mapping[bytes, bytes], offered: list[bytes]) -> str:
    """Lets in only an administrator. Returns the login's cookie, if that let it in."""
    # A call of the gateway with a key must not wait for the database.
    if b"cookie" in headers and not (offered and handles(scope["path"])):
        cookie = parse_cookie(headers[b"cookie"].decode("latin-1")).get(logins.COOKIE)
        if cookie and await logins.is_logged_in(cookie):
            return cookie
    refuse_own_call(headers.get(VIA_HEADER.encode(), b"").decode("latin-1"))
    if not offered:
        raise Unauthorized("Send LAV's token as the API key, or in the X-LAV-Token header.")
    await throttle.check(address_of(scope), offered)
    return ""


def _credential(value: bytes) -> bytes:
    return value[7:].strip() if value[:7].lower() == b"bearer " else value


def _is_for_lav(name: bytes, value: bytes) -> bool:
    if name not in _TOKEN_HEADERS:
        return False
    credential = _credential(value)
    return name == _OWN_HEADER or is_token(credential) or known_key(credential) is not None


async def _refuse(
    error: LavError, scope: Scope, headers: Mapping[bytes, bytes], send: Send
) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
        return
    response = refusal(error, scope["path"], headers)
    if isinstance(error, Unauthorized) and is_page(scope["path"]):
        if b"hx-request" in headers:  # a redirect would put the login page inside a fragment
            response.headers.append((b"hx-refresh", b"true"))
        elif scope["method"] == "GET" or b"text/html" in headers.get(b"accept", b""):
            response = _to_login(scope, headers)
    await send(
        {"type": "http.response.start", "status": response.status, "headers": response.headers}
    )
    await send({"type": "http.response.body", "body": response.body})


def _to_login(scope: Scope, headers: Mapping[bytes, bytes]) -> Response:
    """A form or a download is no page to go on to, so the login leads back to where it was."""
    path, query = quote(scope["path"]).encode(), scope["query_string"]
    if scope["method"] != "GET" or _DOWNLOAD.search(path):
        referrer = re.sub(rb"^\w+://[^/]*", b"", headers.get(b"referer", b"/"))
        path, _, query = referrer.partition(b"?")
    wanted = path + (b"?" + query if query else b"")
    return Response(302, [(b"location", f"{LOGIN}?next={quote(wanted)}".encode())])
