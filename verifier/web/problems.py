"""A failure as every page shows it: its cause, what to do about it, and where."""

from collections.abc import Iterator
from itertools import starmap
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from django.utils.translation import gettext_lazy as _

from verifier.core.errors import InvalidRequest, LavError
from verifier.core.failure import Failure
from verifier.core.routes.route import FROM_ENVIRONMENT
from verifier.core.settings.declaration import SETTINGS

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Link(NamedTuple):
    url: str
    text: "StrOrPromise"


class Remedy(NamedTuple):
    advice: "StrOrPromise" = ""
    link: Link | None = None


class Problem(NamedTuple):
    cause: str
    quoted: str = ""  # a provider's own words, which cannot be translated
    remedy: Remedy = Remedy()


_VERIFIER = Link("/settings/#verifier", _("Open the verifier’s settings"))
_ANOTHER_VERIFIER = Remedy(_("If this keeps happening, choose another verifier."), _VERIFIER)
_LARGER_VERIFIER = Remedy(_("Choose a verifier with a larger context."), _VERIFIER)
_PROVIDER = _("Open the provider")
_BY_CODE = {
    "unreadable_verdict": _ANOTHER_VERIFIER,
    "no_verdict": _ANOTHER_VERIFIER,
    "verdict_failed": _ANOTHER_VERIFIER,
    "verifier_unavailable": Remedy(link=_VERIFIER),
    "candidates_too_long": _LARGER_VERIFIER,
    "prompt_cut": _LARGER_VERIFIER,
    "deadline": Remedy(_("Allow more time, or choose a faster verifier."), _VERIFIER),
    "unreadable_assessment": Remedy(
        _("If this keeps happening, choose another model for the judge."),
        Link("/settings/#echo-judge", _("Open the judge’s settings")),
    ),
    "budget_spent": Remedy(link=Link("/settings/#cost", _("Open the budget"))),
    "model_not_ready": Remedy(link=Link("/settings/#provider-local", _PROVIDER)),
}
_TRY_AGAIN = _("Try again. If it keeps happening, test the provider.")
#: For a failure that names a route, by its code or else by its HTTP status.
_OF_A_PROVIDER: dict[str, "StrOrPromise"] = {
    "upstream_key": _("Check the provider’s API key."),
    "upstream_rate_limit": _("Wait a moment, or ask for fewer candidates."),
    "upstream_timeout": _TRY_AGAIN,
    "upstream_broke_off": _TRY_AGAIN,
    "402": _("Check your credit with the provider."),
    "404": _("Check the model’s name and the provider’s URL."),
    **dict.fromkeys(("500", "502", "503", "504", "529"), _TRY_AGAIN),
}
_KEY_FROM_ENVIRONMENT = Remedy(
    _("Check LAV_UPSTREAM_KEY and restart LAV. If it is not set, check the client’s key.")
)


def problem_of(source: Failure | LavError | str) -> Problem:
    if isinstance(source, InvalidRequest):
        return Problem("\n".join(starmap(_labelled, source.fields.items())))
    if isinstance(source, LavError):
        source = source.failure
    if not isinstance(source, Failure):
        return Problem(str(source))
    chain = list(_chain(source))
    cause = " ".join(filter(None, (each.summary or each.detail for each in chain)))
    quoted = " ".join(each.detail for each in chain if each.summary and each.detail)
    # The innermost failure is the most specific.
    return Problem(cause, quoted, next(filter(None, map(_remedy, reversed(chain))), Remedy()))


def _labelled(field: str, complaint: str) -> str:
    """A setting's complaint, such as "Must be 1 to 16", does not name it."""
    if field not in SETTINGS:
        return complaint
    return _("%(message)s: %(detail)s") % {"message": SETTINGS[field].label, "detail": complaint}


def _chain(failure: Failure | None) -> Iterator[Failure]:
    while failure:
        yield failure
        failure = failure.cause


def _remedy(failure: Failure) -> Remedy | None:
    code, route = failure.code, str(failure.values.get("route", ""))
    if code in _BY_CODE or not route:
        return _BY_CODE.get(code)
    if (code, route) == ("upstream_key", FROM_ENVIRONMENT):
        return _KEY_FROM_ENVIRONMENT
    advice = _OF_A_PROVIDER.get(code) or _OF_A_PROVIDER.get(str(failure.values.get("status")), "")
    return Remedy(advice, Link(f"/settings/#provider-{quote(route)}", _PROVIDER))
