"""Small pieces that every page may use."""

from datetime import UTC, datetime
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from verifier.core.errors import LavError
from verifier.core.failure import Failure
from verifier.web.problems import Link, problem_of
from verifier.web.sessions.views import session_url

register = template.Library()
register.simple_tag(session_url)

PAGES = (
    ("/", _("Playground"), "play"),
    ("/runs/", _("History"), "history"),
    ("/sessions/", _("Sessions"), "users"),
    ("/judge/", _("Echo judge"), "heart"),
    ("/eval/", _("Evaluate"), "flask"),
    ("/insights/", _("Insights"), "chart"),
    ("/settings/", _("Settings"), "sliders"),
)


@register.inclusion_tag("shell/navigation.html", takes_context=True)
def navigation(context: template.Context) -> dict[str, Any]:
    request = context.get("request")
    section = request.path.split("/")[1] if request else None
    return {"pages": PAGES, "current": "/" if section == "" else f"/{section}/"}


@register.inclusion_tag("shell/problem.html")
def problem(
    source: Failure | LavError | str,
    *,
    tone: str = "bad",
    retry: str = "",
    url: str = "",
    link_text: str = "",
) -> dict[str, Any]:
    """Retry posts to `retry`. A `url` and its `link_text` replace the link of the failure."""
    shown = problem_of(source)
    link = Link(url, link_text) if url else shown.remedy.link
    return {"problem": shown, "link": link, "tone": tone, "retry": retry}


@register.simple_tag
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>',
        static("img/icons.svg"),
        name,
    )


@register.simple_tag
def copy_button(text: str = "") -> str:
    """Copies `text`, or else the code beside the button."""
    return format_html(
        '<button type="button" class="copy quiet small icon-only" data-copy="{}" title="{}">'
        "{}{}</button>",
        text,
        _("Copy"),
        icon("copy"),
        icon("check"),
    )


@register.simple_tag
def code_block(text: str) -> str:
    return format_html(
        '<div class="code"><pre tabindex="0"><code>{}</code></pre>{}</div>', text, copy_button()
    )


@register.simple_tag
def moment(when: datetime | float | None, style: str = "full") -> str:
    """A time in UTC, which the browser rewrites in its own zone."""
    if not when:
        return ""
    utc = when.astimezone(UTC) if isinstance(when, datetime) else datetime.fromtimestamp(when, UTC)
    return format_html(
        '<time datetime="{}" data-style="{}">{}</time>',
        utc.isoformat(timespec="seconds"),
        style,
        f"{utc:%Y-%m-%d %H:%M} UTC",
    )
