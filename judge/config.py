from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from verifier.core.settings import kinds
from verifier.core.settings.declaration import SettingsGroup, register, setting

TAU = kinds.Number(0, 1)


@register
@dataclass(frozen=True)
class EchoSettings(SettingsGroup):
    echo_provider: str = setting(
        kinds.RouteName(),
        "",
        _("Judge provider"),
        _("The route that judges. Blank uses the default route, or else the embedded model."),
    )
    echo_model: str = setting(
        kinds.ModelName(),
        "",
        _("Judge model"),
        _("The model that judges and rewrites. Blank uses the route's default."),
    )
    echo_tau: float = setting(
        TAU,
        0.6,
        _("Gate threshold τ"),
        _("A stage below this share of its top score closes its gate. 0.6 is 3 out of 5."),
    )
