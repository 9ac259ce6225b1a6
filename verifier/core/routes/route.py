"""A route is a named provider. A target is a model on a route, with the key to call it."""

import os
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal

LOCAL = "local"
FROM_ENVIRONMENT = "upstream"
FROM_CALLER = "base_url"  # the route that a caller of the library gives

_NAMES_SECRET = re.compile(r"auth|key|token|secret")


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What a route's models can do. The defaults are those of a hosted provider."""

    #: LAV runs the one model itself, so the route has no URL, key or list of models.
    embedded: bool = False
    scoring: Literal["scores", "choice"] = "scores"  # what `auto` means
    compact_prompts: bool = False
    context_tokens: int | None = None  # the most of a conversation that a verdict should see
    #: Calls are slow and queue, so rows of a file would use up their deadlines side by side.
    one_run_at_a_time: bool = False
    timeout_factor: int = 1


_HOSTED = Capabilities()
# A small model on a CPU reads about 50 tokens a second, and sends nothing meanwhile.
_EMBEDDED = Capabilities(
    embedded=True,
    scoring="choice",
    compact_prompts=True,
    context_tokens=1024,
    one_run_at_a_time=True,
    timeout_factor=3,
)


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
    #: The protocols that the provider serves; others are translated. Empty finds that out.
    serves: tuple[str, ...] = ()
    #: From names that clients ask for, in which * is any text, to the route's own models.
    model_map: dict[str, str] = field(default_factory=dict)
    from_file: bool = False  # declared in the configuration file, and so not stored

    @property
    def capabilities(self) -> Capabilities:
        return _EMBEDDED if self.name == LOCAL else _HOSTED

    @property
    def is_editable(self) -> bool:
        return not self.from_file and self.name not in (LOCAL, FROM_ENVIRONMENT)

    @property
    def own_key(self) -> str:
        return self.key or (os.environ.get(self.key_variable, "") if self.key_variable else "")

    def mapped(self, model: str) -> str:
        """The most specific name in the map wins, since some databases do not keep its order."""
        fitting = [name for name in self.model_map if fnmatchcase(model, name.replace("[", "[[]"))]
        best = max(fitting, key=lambda name: (len(name.replace("*", "")), name), default=None)
        return model if best is None else self.model_map[best]

    def base_url(self, protocol: str) -> str:
        if protocol == "messages" and self.messages_url:
            # Providers document this URL as an Anthropic SDK takes it, without /v1.
            return self.messages_url.removesuffix("/v1") + "/v1"
        return self.url


EMBEDDED_ROUTE = Route(name=LOCAL, model=LOCAL, protocol="chat")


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
    #: The client's privacy fields, which follow its conversation to any route.
    privacy: dict[str, Any] = field(default_factory=dict)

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
        return LOCAL if self.route.capabilities.embedded else f"{self.model}@{self.route.name}"
