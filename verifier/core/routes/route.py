"""A route is a named provider. A target is a model on a route, with the key to call it."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

LOCAL = "local"
FROM_ENVIRONMENT = "upstream"

_NAMES_SECRET = re.compile(r"auth|key|token|secret")


@dataclass(frozen=True, kw_only=True)
class Route:
    name: str
    url: str = ""  # as an OpenAI SDK takes it; blank for the embedded model
    messages_url: str = ""  # where the provider serves Anthropic Messages, if elsewhere
    key: str = field(default="", repr=False)
    key_variable: str = ""  # the environment variable that holds the key
    model: str = ""
    protocol: str = ""  # for LAV's own calls; blank finds one that the provider speaks
    extra_body: dict[str, Any] = field(default_factory=dict)  # added to verifier calls
    concurrency: int = 0  # calls at once from one process; 0 is no limit

    @property
    def is_local(self) -> bool:
        return self.name == LOCAL

    @property
    def is_editable(self) -> bool:
        return self.name not in (LOCAL, FROM_ENVIRONMENT)

    @property
    def own_key(self) -> str:
        return self.key or (os.environ.get(self.key_variable, "") if self.key_variable else "")

    def base_url(self, protocol: str) -> str:
        if protocol == "messages" and self.messages_url:
            # Providers document this URL as an Anthropic SDK takes it, without /v1.
            return self.messages_url.removesuffix("/v1") + "/v1"
        return self.url


@dataclass(frozen=True)
class Account:
    """Whom a provider lets in and bills, as a client's request said."""

    key: str = field(default="", repr=False)
    protocol: str = ""  # that the client speaks to the route, so the route is likely to know it
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    query: str = ""


@dataclass(frozen=True)
class Target:
    route: Route
    model: str
    #: Set only where the client's request named this route.
    account: Account = Account()

    @property
    def key(self) -> str:
        return self.route.own_key or self.account.key

    @property
    def secrets(self) -> list[str]:
        """All that a provider must not be quoted on. A client may send a gateway's key too."""
        sent = (value for name, value in self.account.headers if _NAMES_SECRET.search(name))
        # The last word leaves out a scheme such as "Bearer".
        return [self.key, *(value.rpartition(" ")[2] for value in sent)]

    @property
    def name(self) -> str:
        return LOCAL if self.route.is_local else f"{self.model}@{self.route.name}"
