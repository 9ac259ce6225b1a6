"""Shares and intervals, as small drawings."""

from django import template
from django.utils.html import format_html

from verifier.core.figures import svg_length
from verifier.core.intervals import Interval
from verifier.web.insights.health import Check

register = template.Library()


@register.simple_tag
def share_bar(share: float | None, interval: Interval | None = None) -> str:
    whisker = _line("whisker", *interval) if interval and share is not None else ""
    return format_html(
        '<svg class="share-bar" aria-hidden="true">{}{}{}</svg>',
        _box("track", 0, 1),
        _box("fill", 0, share or 0),
        whisker,
    )


@register.simple_tag
def gauge(check: Check) -> str:
    """A check's value and interval, over the range in which it is fine."""
    if check.value is None:
        return ""
    values = [*check.limits, *check.interval, check.value]
    if check.share is None:  # a reward, drawn with 0 in the middle
        reach = max(0.25, *map(abs, values))
        values = [0.5 + value / (2 * reach) for value in values]
    least, most, low, high, value = values
    return format_html(
        '<svg class="gauge {}" aria-hidden="true">{}{}{}<circle cx="{}" cy="50%" r="4"/></svg>',
        check.status,
        _box("track", 0, 1),
        _box("zone", least, most),
        _line("whisker", low, high),
        svg_length(value),
    )


def _box(name: str, start: float, end: float) -> str:
    shape = '<rect class="{}" x="{}" width="{}" height="100%" rx="3"/>'
    return format_html(shape, name, svg_length(start), svg_length(end - start))


def _line(name: str, start: float, end: float) -> str:
    shape = '<line class="{}" x1="{}" x2="{}" y1="50%" y2="50%"/>'
    return format_html(shape, name, svg_length(start), svg_length(end))
