"""What a client needs to know to reach a route, and one client's set-up."""

import json
from collections.abc import Callable
from dataclasses import dataclass

#: Longer than the default deadline, so that a client outwaits `lav_select`.
TOOL_TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Snippet:
    name: str
    language: str
    code: str
    note: str


@dataclass(frozen=True)
class Connection:
    origin: str
    route: str
    model: str
    needs_token: bool
    mapped: Callable[[str], str] = str  # by the route's model names

    @property
    def root(self) -> str:
        """The base URL as Anthropic's clients take it."""
        return f"{self.origin}/r/{self.route}" if self.route else self.origin

    @property
    def base_url(self) -> str:
        return f"{self.root}/v1"

    @property
    def mcp_url(self) -> str:
        return f"{self.origin}/mcp"

    @property
    def key_variable(self) -> str:
        # Not a client's usual variable: the key in that one may be for another provider.
        return "LAV_TOKEN" if self.needs_token else "PROVIDER_KEY"


def quoted(text: str) -> str:
    """A string literal for Python, TOML and YAML alike."""
    return json.dumps(text, ensure_ascii=False)
