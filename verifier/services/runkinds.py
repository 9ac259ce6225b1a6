"""The kinds of run. An app registers its own, which then shows live and in history."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from verifier.core.runs.record import TOURNAMENT, RunRecord
from verifier.services.retry import retry_url

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class RunKind:
    """`template` shows the body of a run, live or past. Its context is `run`, a RunRecord."""

    name: str
    label: "StrOrPromise"
    template: str
    holds_rows: bool = False  # it stands for a file, whose rows are runs and make the calls
    # Static files that load wherever runs are shown.
    stylesheet: str = ""
    script: str = ""  # an ES module
    #: Where Retry posts for a run with a failure. Blank offers no Retry.
    retry_url: Callable[[RunRecord], str] = lambda run: ""


KINDS: dict[str, RunKind] = {}


def register_kind(kind: RunKind) -> None:
    KINDS[kind.name] = kind


def kind_of(name: str) -> RunKind:
    """History may hold runs of an app that is no longer installed."""
    return KINDS.get(name) or RunKind(name, name, "run/unknown.html")


register_kind(RunKind(TOURNAMENT, _("Tournament"), "run/tournament.html", retry_url=retry_url))
