"""Turns whatever went wrong with a call into an error that names the route and shows no key."""

import math
import re
import time
from email.utils import parsedate_to_datetime

import httpx

from verifier.core.errors import ProtocolNotServed, UpstreamError, UpstreamRefusal, UpstreamTimeout
from verifier.core.routes.route import Target
from verifier.core.wire.protocol import Protocol
from verifier.core.wire.refusals import error_message

# Shorter keys are placeholders such as "ollama", and masking them would garble ordinary words.
_SHORTEST_SECRET = 8
_NO_SUCH_PATH = re.compile(
    r"^[\W\d]*((page|file|resource|route|path|url)\W)?not.found|invalid url|no route|cannot post"
    r"|(unknown|unexpected) (path|endpoint|url|request url)|not allowed|gave no reason",
    re.IGNORECASE,
)


def mask(data: bytes, *keys: str) -> bytes:
    for key in sorted(keys, key=len, reverse=True):  # one may be part of another
        if len(key) >= _SHORTEST_SECRET:
            data = data.replace(key.encode(), b"[key]")
    return data


async def refusal_of(response: httpx.Response) -> UpstreamRefusal:
    return UpstreamRefusal(
        "",
        status=response.status_code,
        body=await response.aread(),
        headers=response.headers,
        retry_after=_retry_after(response.headers),
    )


def describe(error: Exception, target: Target, protocol: Protocol | None) -> UpstreamError:
    """`protocol` is given where the call went to that protocol's own path."""
    route, secrets = f"The route “{target.route.name}”", target.secrets
    if isinstance(error, httpx.TimeoutException | TimeoutError):
        return UpstreamTimeout(f"{route} did not answer in time.")
    if not isinstance(error, UpstreamRefusal):
        cause = mask(str(error).encode(errors="replace"), *secrets).decode()[:300]
        return UpstreamError(f"{route} could not be reached, or broke off: {cause}")
    if error.status < 400:
        return UpstreamError(f"{route} answered with a redirect. Check its URL.")
    body = mask(error.body, *secrets)
    said = error_message(body)
    if protocol and error.status in (404, 405, 501) and _NO_SUCH_PATH.search(said):
        return ProtocolNotServed(
            f"{route} does not serve {protocol.title}: it answered {error.status} at "
            f"{target.route.base_url(protocol.name)}{protocol.path}. Check the route's URL, or "
            "use a protocol that this provider speaks."
        )
    if error.status in (401, 403) and not target.key:
        message = f"{route} needs a key. Give it one under Settings → Providers. It said: {said}"
    else:
        message = f"{route} answered {error.status}: {said}"
    headers = {
        name: mask(value.encode(), *secrets).decode() for name, value in error.headers.items()
    }
    return UpstreamRefusal(
        message, status=error.status, body=body, headers=headers, retry_after=error.retry_after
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
