"""Turns whatever went wrong with a call into an error that names the route and shows no key."""

import math
import re
import time
from email.utils import parsedate_to_datetime

import httpx

from verifier.core.errors import ProtocolNotServed, UpstreamError, UpstreamRefusal, UpstreamTimeout
from verifier.core.i18n import gettext_noop
from verifier.core.routes.route import FROM_CALLER, FROM_ENVIRONMENT, Target
from verifier.core.wire.protocol import Protocol
from verifier.core.wire.refusals import error_message

# Shorter keys are placeholders such as "ollama", and masking them would garble ordinary words.
_SHORTEST_SECRET = 8
_NO_SUCH_PATH = re.compile(
    r"^[\W\d]*((page|file|resource|route|path|url)\W)?not.found|invalid url|no route|cannot post"
    r"|(unknown|unexpected) (path|endpoint|url|request url)|not allowed|gave no reason",
    re.IGNORECASE,
)
_NEEDS_SAVED_KEY = gettext_noop(
    "The route “%(route)s” needs a key. Give it one under Settings → Providers. "
    "It answered %(status)s."
)
_NEEDS_KEY = {
    FROM_ENVIRONMENT: gettext_noop(
        "The route “%(route)s” needs a key. Set LAV_UPSTREAM_KEY, or send one from the client. "
        "It answered %(status)s."
    ),
    FROM_CALLER: gettext_noop("The provider needs an api_key. It answered %(status)s."),
}


def mask(data: bytes, *keys: str) -> bytes:
    for key in sorted(keys, key=len, reverse=True):  # one may be part of another
        if len(key) >= _SHORTEST_SECRET:
            data = data.replace(key.encode(), b"[key]")
    return data


async def refusal_of(response: httpx.Response) -> UpstreamRefusal:
    return UpstreamRefusal(
        status=response.status_code,
        body=await response.aread(),
        headers=response.headers,
        retry_after=_retry_after(response.headers),
    )


def describe(error: Exception, target: Target, protocol: Protocol | None) -> UpstreamError:
    """`protocol` is given where the call went to that protocol's own path."""
    route, secrets = {"route": target.route.name}, target.secrets
    if isinstance(error, httpx.TimeoutException | TimeoutError):
        return UpstreamTimeout(gettext_noop("The route “%(route)s” did not answer in time."), route)
    if not isinstance(error, UpstreamRefusal):
        cause = mask(str(error).encode(errors="replace"), *secrets).decode()[:300]
        message = gettext_noop("The route “%(route)s” could not be reached, or broke off.")
        return UpstreamError(message, route, detail=cause)
    if error.status < 400:
        message = gettext_noop("The route “%(route)s” answered with a redirect. Check its URL.")
        return UpstreamError(message, route)
    body = mask(error.body, *secrets)
    said, values = error_message(body), route | {"status": error.status}
    if protocol and error.status in (404, 405, 501) and _NO_SUCH_PATH.search(said):
        message = gettext_noop(
            "The route “%(route)s” does not serve %(protocol)s: it answered %(status)s at "
            "%(url)s. Check the route's URL, or use a protocol that this provider speaks."
        )
        url = target.route.base_url(protocol.name) + protocol.path
        return ProtocolNotServed(message, values | {"protocol": protocol.title, "url": url})
    if error.status in (401, 403) and not target.key:
        message = _NEEDS_KEY.get(target.route.name, _NEEDS_SAVED_KEY)
    else:
        message = gettext_noop("The route “%(route)s” answered %(status)s.")
    headers = {
        name: mask(value.encode(), *secrets).decode() for name, value in error.headers.items()
    }
    return UpstreamRefusal(
        message,
        values,
        detail=said,
        status=error.status,
        body=body,
        headers=headers,
        retry_after=error.retry_after,
    )


def _retry_after(headers: httpx.Headers) -> float | None:
    value = headers.get("retry-after", "")
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif value[:1].isalpha():
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        else:
            seconds = float(value)
    except ValueError:
        return None
    return max(seconds, 0) if math.isfinite(seconds) else None
