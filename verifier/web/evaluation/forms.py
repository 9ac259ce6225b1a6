"""The form that starts an evaluation. The plan checks the settings in it."""

from typing import get_args

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from verifier.core.errors import InvalidRequest
from verifier.evaluation.answers import Match
from verifier.evaluation.plan import Options
from verifier.storage.files.reading import MAX_BYTES

LABELS = {
    "file": _("File"),
    "sample": _("Rows"),
    "match": _("Check answers by"),
    "compare": _("Compare"),
    "candidates": _("Candidates"),
    "model": _("Model"),
}


class StartForm(forms.Form):
    file = forms.FileField(allow_empty_file=True)
    model = forms.CharField(required=False)
    candidates = forms.IntegerField(required=False)
    match = forms.ChoiceField(choices=[(name, name) for name in get_args(Match)], required=False)
    sample = forms.IntegerField(min_value=1, required=False)
    seed = forms.IntegerField(required=False)
    fresh = forms.BooleanField(required=False)


def read_form(request: HttpRequest) -> tuple[str, bytes, Options]:
    """The file's name and bytes, and the options."""
    form = StartForm(request.POST, request.FILES)
    if not form.is_valid():
        raise InvalidRequest({name: str(errors[0]) for name, errors in form.errors.items()})

    def filled(name: str) -> list[str]:
        return [value.strip() for value in request.POST.getlist(name) if value.strip()]

    given = form.cleaned_data
    upload: UploadedFile = given["file"]
    options = Options(
        verifiers=filled("verifier"),
        settings={key: filled(key) for key in ("criteria", "schedule")},
        model=given["model"],
        candidates=given["candidates"],
        match=given["match"] or "auto",
        seed=given["seed"],
        sample=given["sample"] or 0,
        fresh=given["fresh"],
    )
    return upload.name or "", upload.read(MAX_BYTES + 1), options
