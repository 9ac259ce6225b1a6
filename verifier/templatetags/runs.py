"""Pieces of a run, for any page."""

from datetime import UTC, datetime
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _

from verifier.core.runs.record import RunRecord
from verifier.core.tournament.schedule import Rewards
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.protocols import PROTOCOLS
from verifier.services.live.entries import FROM_PAGES
from verifier.services.runkinds import KINDS, RunKind, kind_of
from verifier.storage.history.labels import OUTCOME_LABELS, explain
from verifier.storage.history.models import StoredRun
from verifier.web.run import markup
from verifier.web.run.calls import pretty_arguments
from verifier.web.run.grid import ROUND_LABELS, STATE_LABELS, favoured_slot, grid_of, has_agreement
from verifier.web.run.markdown import to_html

register = template.Library()

LABELS: dict[str, Any] = {
    **STATE_LABELS,
    **ROUND_LABELS,
    "streaming": _("Writing"),
    "complete": _("Complete"),
    "gateway": _("Gateway"),
    "playground": _("Playground"),
    "dashboard": _("Dashboard"),
    "api": "API",
    "mcp": "MCP",
    "cli": _("Command line"),
    "rejudge": _("Judged again"),
    "eval": _("Evaluation"),
    "system": _("System"),
    "user": _("User"),
    "assistant": _("Assistant"),
    "tool": _("Tool result"),
}

register.filter("markdown", to_html)
register.filter("grid", grid_of)
register.filter(has_agreement)
register.filter("favoured_slot", favoured_slot)
register.filter("explain", explain)


@register.inclusion_tag("run/assets.html")
def run_assets() -> dict[str, Any]:
    return {
        "stylesheets": sorted({kind.stylesheet for kind in KINDS.values()} - {""}),
        "scripts": sorted({kind.script for kind in KINDS.values()} - {""}),
    }


@register.inclusion_tag("run/embedded.html")
def live_run(run: RunRecord) -> dict[str, Any]:
    return {"run": run}


@register.simple_tag
def outcome_badge(run: RunRecord | StoredRun) -> str:
    is_done = run.outcome == "selected" and (run.winner is None or kind_of(run.kind).holds_rows)
    text = _("Done") if is_done else OUTCOME_LABELS[run.outcome]
    doubtful = isinstance(run, RunRecord) and tone(run) == "warn"
    return format_html('<span class="pill {}{}">{}</span>', run.outcome, " warn" * doubtful, text)


@register.filter
def can_stop(run: RunRecord) -> bool:
    return run.origin in FROM_PAGES


@register.filter
def tone(run: RunRecord) -> str:
    """The colour of its ending. Only a pick that nothing casts doubt on is green."""
    if run.outcome == "selected":
        return "warn" if run.low_scores or run.stop == "abandoned" else "good"
    return "warn" if run.outcome == "fallback" else ""


@register.filter
def failure_tone(run: RunRecord) -> str:
    return "bad" if run.winner is None else "warn"


@register.filter
def retry_url(run: RunRecord) -> str:
    return kind_of(run.kind).retry_url(run)


@register.filter
def kind(run: RunRecord) -> RunKind:
    return kind_of(run.kind)


@register.filter
def label(name: str) -> str:
    """The word for a state, a round, an origin or a role."""
    return str(LABELS.get(name, name))


@register.filter
def protocol_title(name: str) -> str:
    return PROTOCOLS[name].title if name in PROTOCOLS else name


@register.filter
def number(index: int) -> str:
    """People count candidates from 1."""
    return str(index + 1)


@register.filter
def age(run: RunRecord) -> str:
    return f"{(datetime.now(UTC) - run.created).total_seconds():.1f}"


@register.filter
def finished_count(run: RunRecord) -> int:
    return sum(candidate.state != "streaming" for candidate in run.candidates)


@register.filter
def highlight(code: str, language: str) -> str:
    """In this process, so only for LAV's own code, or for JSON, whose lexer takes linear time."""
    return mark_safe(markup.highlight(code, language))


@register.filter
def arguments(call: ToolCall) -> str:
    return highlight(pretty_arguments(call), "json")


@register.filter
def highest(rewards: Rewards) -> float | None:
    """None where all are equal, so that no slot is marked as ahead."""
    return max(rewards) if len(set(rewards)) > 1 else None
