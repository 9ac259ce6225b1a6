from functools import partial

from django.apps import AppConfig
from django.utils.translation import gettext, pgettext
from django.utils.translation import gettext_lazy as _

from verifier.core import i18n


def _translate(context: str, message: str) -> str:
    return pgettext(context, message) if context else gettext(message)


class VerifierConfig(AppConfig):
    name = "verifier"

    def ready(self) -> None:
        import verifier.evaluation.deletion  # noqa: F401 (connects its signal receivers)
        from verifier.core.attempts import progress, ranking
        from verifier.services.runkinds import RunKind, register_kind

        i18n.install(_translate)
        kind = partial(RunKind, stylesheet="css/attempts.css")
        register_kind(kind(ranking.KIND, _("Attempts"), "attempts/run.html"))
        register_kind(kind(progress.KIND, _("Progress"), "attempts/progress.html"))
