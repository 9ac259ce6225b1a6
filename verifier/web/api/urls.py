from django.urls import path

from verifier.web.api import runs, views

urlpatterns = [
    path("api/status", views.status),
    path("api/settings", views.settings),
    path("api/sessions/<path:session_id>", views.session),
    path("api/select", views.select),
    path("api/progress", views.progress),
    path("api/runs", runs.runs),
    path("api/runs/<str:run_id>", runs.run),
    path("api/runs/<str:run_id>/pick", runs.pick),
]
