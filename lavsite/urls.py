from django.urls import include, path
from django.views.i18n import set_language

from lavsite import monitoring
from lavsite.access import views as access

urlpatterns = [
    path("healthz", monitoring.health, name="health"),
    path("metrics", monitoring.metrics, name="metrics"),
    path("login/", access.login, name="login"),
    path("logout/", access.logout, name="logout"),
    path("language/", set_language, name="set_language"),
    path("", include("verifier.web.keys.urls")),
    path("", include("verifier.urls")),
    path("", include("judge.urls")),
]
