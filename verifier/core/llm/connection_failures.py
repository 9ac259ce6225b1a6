"""Says in plain words why a connection to a provider failed."""

import socket
from types import UnionType

import aiohttp
import httpx

from verifier.core.errors import (
    BrokenStream,
    TlsFailure,
    Unreachable,
    UpstreamError,
    UpstreamTimeout,
)
from verifier.core.i18n import gettext_noop

# The first match wins. The libraries' own words are left out: they are reprs of their objects.
_CONNECTION_FAILURES: list[tuple[type | UnionType, type[UpstreamError], str]] = [
    (
        httpx.ConnectTimeout,
        Unreachable,
        gettext_noop("The route “%(route)s” could not be reached: connecting took too long."),
    ),
    (
        httpx.TimeoutException | TimeoutError,
        UpstreamTimeout,
        gettext_noop("The route “%(route)s” did not answer in time."),
    ),
    (
        aiohttp.ClientConnectorCertificateError,
        TlsFailure,
        gettext_noop(
            "The route “%(route)s” has a TLS certificate that is expired, for another host or not "
            "trusted. To trust a private authority, set SSL_CERT_FILE."
        ),
    ),
    (
        aiohttp.ClientSSLError,
        TlsFailure,
        gettext_noop(
            "The route “%(route)s” did not accept a TLS connection. If the server has no TLS, "
            "start its URL with http://."
        ),
    ),
    (
        httpx.ProxyError,
        Unreachable,
        gettext_noop("The route “%(route)s” could not be reached through the proxy."),
    ),
    (
        socket.gaierror,
        Unreachable,
        gettext_noop("The route “%(route)s” could not be reached: its host name is unknown."),
    ),
    (
        aiohttp.ClientConnectorError | httpx.UnsupportedProtocol,
        Unreachable,
        gettext_noop(
            "The route “%(route)s” could not be reached. Check its URL, and that its server is up."
        ),
    ),
    (
        Exception,
        BrokenStream,
        gettext_noop("The route “%(route)s” broke off before the answer was complete."),
    ),
]


def connection_failure(error: BaseException) -> tuple[type[UpstreamError], str]:
    causes: list[BaseException] = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    return next(
        (kind, message)
        for signs, kind, message in _CONNECTION_FAILURES
        if any(isinstance(cause, signs) for cause in causes)
    )
