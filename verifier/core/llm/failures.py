"""Turns whatever went wrong with a call into an error that names the route and shows no key."""

import math
import re
import time
from email.utils import parsedate_to_datetime

import httpx

from verifier.core.errors import (
    KeyRefused,
    ProtocolNotServed,
    RateLimited,
    UpstreamError,
    UpstreamRefusal,
)
from verifier.core.i18n import gettext_noop
from verifier.core.llm.connection_failures import connection_failure
from verifier.core.routes.route import FROM_CALLER, FROM_ENVIRONMENT, Target
from verifier.core.wire.protocol import Protocol
from verifier.core.wire.refusals import error_message, is_rate_limit

# Shorter keys are placeholders such as "ollama", and masking them would garble ordinary words.
_SHORTEST_SECRET = 8
_NO_SUCH_PATH = re.compile(
    r"^[\W\d]*((page|file|resource|route|path|url)\W)?not.found|invalid url|no route|cannot post"
    r"|(unknown|unexpected) (path|endpoint|url|request url)|not allowed|gave no reason",
    re.IGNORECASE,
)
_OTHER_ENDPOINT = re.compile(
    r"model( \S+)? (is (only|not) (supported|available|accessible) (in|on|via|with|through)"
    r"|does not support) (the )?/?(v1/)?(responses|chat|messages)|not a chat model"
    r"|operation does not work with the specified model",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(
    r"(invalid|incorrect|valid|expired) api.?key|api.?key (is )?(not valid|invalid|expired)",
    re.IGNORECASE,
)
_DELAY_IN_BODY = re.compile(rb'(?:"retryDelay": ?"|[Rr]etry in )([\d.]{1,20})s')  # Gemini's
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
    body = await response.aread()
    return UpstreamRefusal(
        status=response.status_code,
        body=body,
        headers=response.headers,
        retry_after=_retry_after(response.headers, body),
    )


def describe(error: Exception, target: Target, protocol: Protocol | None) -> UpstreamError:
    """`protocol` is given where the call went to that protocol's own path."""
    route, secrets = {"route": target.route.name}, target.secrets
    if not isinstance(error, UpstreamRefusal):
        kind, message = connection_failure(error)
        return kind(message, route)
    if error.status < 400:
        message = gettext_noop("The route “%(route)s” answered with a redirect. Check its URL.")
        return UpstreamError(message, route)
    body = mask(error.body, *secrets)
    said, values = error_message(body), route | {"status": error.status}
    if protocol and is_unserved(error):
        message = gettext_noop(
            "The route “%(route)s” does not serve %(protocol)s: it answered %(status)s at "
            "%(url)s. Check the route's URL and the model's name."
        )
        url = target.route.base_url(protocol.name) + protocol.path
        return ProtocolNotServed(message, values | {"protocol": protocol.title, "url": url})
    refusal, message = _kind_of_refusal(error, said, target)
    headers = {
        name: mask(value.encode(), *secrets).decode() for name, value in error.headers.items()
    }
    return refusal(
        message,
        values,
        detail=said,
        status=error.status,
        body=body,
        headers=headers,
        retry_after=error.retry_after,
    )


def is_unserved(error: UpstreamRefusal) -> bool:
    """Whether the provider lacks the path, or has the model only under another one."""
    said = error_message(error.body)
    if error.status in (400, 404) and _OTHER_ENDPOINT.search(said):
        return True
    return error.status in (404, 405, 501) and bool(_NO_SUCH_PATH.search(said))


def _kind_of_refusal(
    error: UpstreamRefusal, said: str, target: Target
) -> tuple[type[UpstreamRefusal], str]:
    names_key = error.status in (400, 403) and _BAD_KEY.search(said)  # Gemini and xAI give 400
    if not target.key and (error.status in (401, 403) or names_key):
        return KeyRefused, _NEEDS_KEY.get(target.route.name, _NEEDS_SAVED_KEY)
    if error.status == 401 or names_key:
        return KeyRefused, gettext_noop(
            "The route “%(route)s” refused the key. It answered %(status)s."
        )
    if is_rate_limit(error):
        return RateLimited, gettext_noop(
            "The route “%(route)s” is over its rate limit or quota. It answered %(status)s."
        )
    return UpstreamRefusal, gettext_noop("The route “%(route)s” answered %(status)s.")


def _retry_after(headers: httpx.Headers, body: bytes) -> float | None:
    in_body = _DELAY_IN_BODY.search(body)
    value = headers.get("retry-after", in_body[1].decode() if in_body else "")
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
