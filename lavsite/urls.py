from django.urls import include, path
from django.views.i18n import set_language

from lavsite import monitoring
from lavsite.access import views as access
from lavsite.openapi import document

urlpatterns = [
    path("healthz", monitoring.health, name="health"),
    path("metrics", monitoring.metrics, name="metrics"),
    path("api/openapi.json", document.serve),
    path("login/", access.login, name="login"),
    path("logout/", access.logout, name="logout"),
    path("language/", set_language, name="set_language"),
    path("", include("verifier.web.keys.urls")),
    path("", include("verifier.urls")),
    path("", include("judge.urls")),
]
