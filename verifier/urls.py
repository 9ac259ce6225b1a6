from django.urls import include, path

urlpatterns = [
    path("", include("verifier.web.api.urls")),
    path("", include("verifier.web.sessions.urls")),
    path("", include("verifier.web.settings.urls")),
    path("", include("verifier.web.playground.urls")),
    path("", include("verifier.web.history.urls")),
    path("", include("verifier.web.run.urls")),
    path("", include("verifier.web.evaluation.urls")),
    path("", include("verifier.web.insights.urls")),
]
