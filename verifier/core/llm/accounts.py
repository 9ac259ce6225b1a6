"""Lets a call that LAV wrote in under the client's account."""

import re
from collections.abc import Mapping

from verifier.core.errors import KeyRefused, UpstreamError, UpstreamRefusal
from verifier.core.i18n import gettext_noop
from verifier.core.llm.upstream import CREDENTIAL_HEADERS
from verifier.core.routes.route import Account, Target
from verifier.core.wire.protocol import Protocol
from verifier.core.wire.protocols import MESSAGES

_BETA = "anthropic-beta"
# Anthropic's other flags change the answer. This one only says what kind of token is sent.
_OAUTH_FLAG = re.compile(r"\boauth-[\w-]+")
_ONLY_FOR_ITS_CLIENT = re.compile(r"Claude Code|OAuth|^Error$")


def account_headers(account: Account, protocol: Protocol) -> dict[str, str]:
    headers = headers_for(dict(account.headers), account.protocol, protocol)
    if flags := _OAUTH_FLAG.findall(headers.pop(_BETA, "")):
        headers[_BETA] = ",".join(flags)
    return headers


def headers_for(headers: Mapping[str, str], sent_in: str, protocol: Protocol) -> dict[str, str]:
    """Anthropic and OpenAI take the key in different headers, and each has flags of its own."""
    if (sent_in == MESSAGES.name) == (protocol is MESSAGES):
        return dict(headers)
    return {
        name: value
        for name, value in headers.items()
        if name not in CREDENTIAL_HEADERS and not name.startswith(("anthropic-", "openai-beta"))
    }


def explain_subscription(error: UpstreamError, target: Target) -> UpstreamError:
    """A subscription's token works only for its own client, which LAV never imitates."""
    flags = dict(target.account.headers).get(_BETA, "")
    if (
        not isinstance(error, UpstreamRefusal)
        or target.route.own_key
        or not _OAUTH_FLAG.search(flags)
        or not (error.status in (401, 403) or _ONLY_FOR_ITS_CLIENT.search(error.failure.detail))
    ):
        return error
    message = gettext_noop(
        "The route “%(route)s” refused the client's subscription token for a verdict. "
        "The verifier needs a route with an API key."
    )
    values = {"route": target.route.name}
    return KeyRefused(message, values, detail=error.failure.detail, status=401, body=error.body)
