"""A failure as every page shows it: its cause, what to do about it, and where."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest, LavError
from verifier.core.failure import Failure
from verifier.core.routes.route import FROM_ENVIRONMENT

#: Failures that say nothing of a provider, and are mended by choosing another verifier.
_OF_THE_VERIFIER = {"unreadable_verdict", "no_verdict", "verdict_failed", "verifier_unavailable"}


class Link(NamedTuple):
    url: str
    text: str


@dataclass(frozen=True)
class Problem:
    cause: str
    quoted: str = ""  # a provider's own words, which cannot be translated
    advice: str = ""
    link: Link | None = None


def problem_of(source: Failure | LavError | str) -> Problem:
    if isinstance(source, InvalidRequest):
        return Problem("\n".join(source.fields.values()))
    if isinstance(source, LavError):
        source = source.failure
    if not isinstance(source, Failure):
        return Problem(str(source))
    chain = list(_chain(source))
    cause = " ".join(filter(None, (each.summary or each.detail for each in chain)))
    quoted = " ".join(each.detail for each in chain if each.summary and each.detail)
    # The innermost failure is the most specific.
    advice, link = next(filter(None, map(_remedy, reversed(chain))), ("", None))
    return Problem(cause, quoted, advice, link)


def _chain(failure: Failure | None) -> Iterator[Failure]:
    while failure:
        yield failure
        failure = failure.cause


def _remedy(failure: Failure) -> tuple[str, Link] | None:
    if route := str(failure.values.get("route", "")):
        link = Link(f"/settings/#provider-{quote(route)}", _("Open the provider"))
        return _provider_advice(failure, route), link
    if failure.code in _OF_THE_VERIFIER:
        advice = _("If this keeps happening, choose another verifier.")
        return advice, Link("/settings/#verifier", _("Open the verifier’s settings"))
    if failure.code in ("candidates_too_long", "prompt_cut"):
        advice = _("Choose a verifier with a larger context.")
        return advice, Link("/settings/#verifier", _("Open the verifier’s settings"))
    if failure.code == "unreadable_assessment":
        advice = _("If this keeps happening, choose another model for the judge.")
        return advice, Link("/settings/#echo-judge", _("Open the judge’s settings"))
    if failure.code == "deadline":
        advice = _("Allow more time, or choose a faster verifier.")
        return advice, Link("/settings/#verifier", _("Open the verifier’s settings"))
    if failure.code == "budget_spent":
        return "", Link("/settings/#cost", _("Open the budget"))
    if failure.code == "model_not_ready":
        return "", Link("/settings/#provider-local", _("Open the provider"))
    return None


def _provider_advice(failure: Failure, route: str) -> str:
    status = int(failure.values.get("status", 0))
    if status in (401, 403) and route == FROM_ENVIRONMENT:
        return _("Check the key in LAV_UPSTREAM_KEY, then restart LAV.")
    if status in (401, 403):
        return _("Check the provider’s API key.")
    if status == 402:
        return _("Check your credit with the provider.")
    if status == 404:
        return _("Check the model’s name and the provider’s URL.")
    if status == 429:
        return _("Wait a moment, or ask for fewer candidates.")
    if status >= 500:
        return _("The fault is the provider’s. Try again in a moment.")
    return "" if status else _("Try again. If it keeps happening, test the provider.")
