"""Each client's set-up, as the dashboard and docs/clients.md show it."""

from collections.abc import Callable
from dataclasses import replace

from django.utils.translation import gettext as _

from verifier.web.playground.clients import agents, libraries
from verifier.web.playground.clients.connection import Connection, Snippet

__all__ = ["Snippet", "snippets"]

CLIENTS = (
    libraries.openai_sdk,
    libraries.anthropic_sdk,
    libraries.curl,
    agents.deepseek_harness,
    agents.claude_code,
    agents.codex,
    agents.opencode,
    agents.open_webui,
)


def snippets(
    origin: str, route: str, model: str, needs_token: bool, mapped: Callable[[str], str] = str
) -> list[Snippet]:
    """A blank `route` is the default one. No snippet holds a key or the token."""
    lav = Connection(origin.rstrip("/"), route, model or "MODEL", needs_token, mapped)
    if needs_token:
        key = _("LAV_TOKEN is this server's token; the route must hold the provider's key.")
    else:
        key = _(
            "PROVIDER_KEY is your provider's key, or any text if the route needs none from you."
        )
    made = (client(lav) for client in CLIENTS)
    return [replace(snippet, note=f"{snippet.note} {key}") for snippet in made]
