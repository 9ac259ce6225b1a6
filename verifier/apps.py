from django.apps import AppConfig
from django.utils.translation import gettext, pgettext

from verifier.core import i18n


def _translate(context: str, message: str) -> str:
    return pgettext(context, message) if context else gettext(message)


class VerifierConfig(AppConfig):
    name = "verifier"

    def ready(self) -> None:
        import verifier.evaluation.deletion  # noqa: F401 (connects its signal receivers)

        i18n.install(_translate)
