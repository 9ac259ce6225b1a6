from django.apps import AppConfig
from django.core import checks


class LavsiteConfig(AppConfig):
    name = "lavsite"

    def ready(self) -> None:
        from lavsite.checks import check_config_file, check_deployment, check_variables

        check_variables()
        check_config_file()
        checks.register(check_deployment, checks.Tags.security, deploy=True)
