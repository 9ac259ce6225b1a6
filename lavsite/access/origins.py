"""Keeps other sites' pages from using LAV through a visitor's browser."""

from collections.abc import Mapping
from functools import lru_cache

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from lavsite.access.refusals import is_page
from verifier.gateway.asgi_types import Scope
from verifier.storage.keys.requester import Forbidden


def check_origin(scope: Scope, headers: Mapping[bytes, bytes]) -> None:
    host = headers.get(b"host", b"")
    if not _is_allowed(host, *settings.ALLOWED_HOSTS):
        raise Forbidden("LAV does not answer to this host name. Add it to LAV_ALLOWED_HOSTS.")
    origin = headers.get(b"origin")
    # The port counts: a page of another server on this machine is foreign too.
    foreign = origin is not None and origin.partition(b"://")[2].lower() != host.lower()
    # Images, scripts and frames are fetched without an Origin.
    if headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
        foreign = foreign or not _follows_link(scope, headers)
    if foreign:
        raise Forbidden("Pages of other sites may not call LAV.")


@lru_cache(maxsize=256)
def _is_allowed(host: bytes, *allowed: str) -> bool:
    domain, _ = split_domain_port(host.decode("latin-1"))
    return bool(domain) and validate_host(domain, allowed)


def _follows_link(scope: Scope, headers: Mapping[bytes, bytes]) -> bool:
    return (
        scope.get("method") == "GET"
        and headers.get(b"sec-fetch-mode") == b"navigate"
        and headers.get(b"sec-fetch-dest") == b"document"
        and is_page(scope["path"])
    )
