from functools import partial

from django.apps import AppConfig
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from verifier.core.runs.record import RunRecord


def _retry_url(run: RunRecord) -> str:
    """A file's rows are tried again by resuming it."""
    return reverse("judge-retry", args=[run.id]) if run.detail and not run.batch else ""


class JudgeConfig(AppConfig):
    name = "judge"

    def ready(self) -> None:
        import judge.store  # noqa: F401 (connects its signal receiver)
        from judge.config import EchoSettings
        from judge.judgment import BATCH_KIND, KIND
        from verifier.services.runkinds import RunKind, register_kind
        from verifier.web.settings.cards.registry import Card, register_card

        description = _("The model that ranks empathetic replies, and where its gates close.")
        register_card(Card("echo-judge", _("Echo judge"), description, EchoSettings))
        kind = partial(RunKind, stylesheet="css/judge.css", script="js/judge.js")
        register_kind(kind(KIND, _("Echo judge"), "judge/run.html", retry_url=_retry_url))
        register_kind(kind(BATCH_KIND, _("Echo file"), "judge/batch_run.html", holds_rows=True))
