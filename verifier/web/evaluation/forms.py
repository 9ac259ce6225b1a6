"""The form that starts an evaluation. The plan checks the settings in it."""

from typing import get_args

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from verifier.core.errors import InvalidRequest
from verifier.core.settings.declaration import SETTINGS
from verifier.evaluation.grading.expected import Match
from verifier.evaluation.plan import Options

LABELS = {
    "file": _("File"),
    "sample": _("Rows"),
    "match": _("Check answers by"),
    "compare": _("Compare"),
    "candidates": _("Candidates"),
    "model": _("Model"),
}


def labelled(error: InvalidRequest) -> InvalidRequest:
    """With each problem led by its field's label."""
    labels = {key: setting.label for key, setting in SETTINGS.items()} | LABELS
    return InvalidRequest({n: f"{labels.get(n, n)}: {why}" for n, why in error.fields.items()})


class StartForm(forms.Form):
    model = forms.CharField(required=False)
    candidates = forms.IntegerField(required=False)
    match = forms.ChoiceField(choices=[(name, name) for name in get_args(Match)], required=False)
    sample = forms.IntegerField(min_value=1, required=False)
    seed = forms.IntegerField(required=False)
    fresh = forms.BooleanField(required=False)


def read_options(request: HttpRequest) -> Options:
    form = StartForm(request.POST)
    if not form.is_valid():
        raise InvalidRequest({name: str(errors[0]) for name, errors in form.errors.items()})

    def filled(name: str) -> list[str]:
        return [value.strip() for value in request.POST.getlist(name) if value.strip()]

    given = form.cleaned_data
    return Options(
        verifiers=filled("verifier"),
        settings={key: filled(key) for key in ("criteria", "schedule")},
        model=given["model"],
        candidates=given["candidates"],
        match=given["match"] or "auto",
        seed=given["seed"],
        sample=given["sample"] or 0,
        fresh=given["fresh"],
    )
