"""The filters that the history page, the API and exports share."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any, get_args
from zoneinfo import ZoneInfo

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from verifier.core.errors import InvalidRequest
from verifier.core.runs.record import Origin, Outcome
from verifier.storage.history.models import StoredRun
from verifier.storage.history.search import rows_matching
from verifier.storage.history.words import terms_of

NEWEST_FIRST = ("-created", "-id")
LONGEST_QUERY = 1000
#: As `origin`, evaluation rows too. They are left out otherwise, since they come by the thousand.
EVERY_ORIGIN = "all"
_EXACT = ("session", "model", "kind", "outcome", "reason", "batch")


def _one_of(*options: str) -> forms.ChoiceField:
    problem = format_lazy("{} {}", _("Must be one of:"), ", ".join(options) + ".")
    return forms.ChoiceField(
        choices=[(option, option) for option in options],
        required=False,
        error_messages={"invalid_choice": problem},
    )


def _day() -> forms.DateField:
    return forms.DateField(
        required=False,
        input_formats=["%Y-%m-%d"],
        # Converting the first or last day of the calendar between time zones would overflow.
        validators=[MinValueValidator(date(2, 1, 1)), MaxValueValidator(date(9998, 12, 31))],
        error_messages={"invalid": _("Must be a date such as 2027-01-31.")},
    )


class Filters(forms.Form):
    q = forms.CharField(required=False, max_length=LONGEST_QUERY)
    session = forms.CharField(required=False, strip=False)
    model = forms.CharField(required=False, strip=False)
    kind = forms.CharField(required=False)
    outcome = _one_of(*get_args(Outcome))
    reason = forms.CharField(required=False)
    origin = _one_of(*get_args(Origin), EVERY_ORIGIN)
    batch = forms.CharField(required=False)
    key = forms.CharField(required=False)
    scores = _one_of("low")
    since = _day()
    until = _day()
    tz = forms.CharField(required=False)

    def __init__(self, data: Mapping[str, Any]) -> None:
        super().__init__(data)

    def clean_tz(self) -> tzinfo:
        try:
            return ZoneInfo(self.cleaned_data["tz"]) if self.cleaned_data["tz"] else UTC
        except (KeyError, ValueError, OSError):
            raise forms.ValidationError(_("Must be a time zone such as Asia/Shanghai.")) from None

    @property
    def given(self) -> dict[str, str]:
        """The filters that are set, as they go in a URL."""
        return {name: self.data[name] for name in self.fields if self.data.get(name)}

    @property
    def hides_evaluations(self) -> bool:
        return not self.given.keys() & {"origin", "batch"}

    def runs(self) -> QuerySet[StoredRun]:
        """The runs that match, newest first. Makes no query."""
        if self.errors:
            raise InvalidRequest({name: str(errors[0]) for name, errors in self.errors.items()})
        wanted = self.cleaned_data
        runs = StoredRun.objects.filter(**{name: wanted[name] for name in _EXACT if wanted[name]})
        if wanted["origin"] not in ("", EVERY_ORIGIN):
            runs = runs.filter(origin=wanted["origin"])
        elif self.hides_evaluations:
            runs = runs.exclude(origin="eval")
        if wanted["key"]:
            runs = runs.filter(client_key=wanted["key"])
        if wanted["scores"]:
            runs = runs.filter(low_scores=True)
        if wanted["since"]:
            runs = runs.filter(
                created__gte=datetime.combine(wanted["since"], time.min, wanted["tz"])
            )
        if wanted["until"]:
            runs = runs.filter(
                created__lte=datetime.combine(wanted["until"], time.max, wanted["tz"])
            )
        if wanted["q"]:
            terms = terms_of(wanted["q"])
            runs = runs.filter(search_row__in=rows_matching(terms)) if terms else runs.none()
        return runs.order_by(*NEWEST_FIRST)
