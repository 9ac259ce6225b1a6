from functools import partial

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class JudgeConfig(AppConfig):
    name = "judge"

    def ready(self) -> None:
        from judge.config import EchoSettings
        from judge.judgment import BATCH_KIND, KIND
        from verifier.services.runkinds import RunKind, register_kind
        from verifier.web.settings.cards.registry import Card, register_card

        description = _("The model that ranks empathetic replies, and where its gates close.")
        register_card(Card("echo-judge", _("Echo judge"), description, EchoSettings))
        kind = partial(RunKind, stylesheet="css/judge.css", script="js/judge.js")
        register_kind(kind(KIND, _("Echo judge"), "judge/run.html"))
        register_kind(kind(BATCH_KIND, _("Echo file"), "judge/batch_run.html", holds_rows=True))
