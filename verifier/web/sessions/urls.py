from django.urls import path

from verifier.web.sessions import views

urlpatterns = [
    path("sessions/", views.page, name="sessions"),
    # With no final slash, these two cannot be taken for the id of a session.
    path("sessions/progress", views.score, name="session-score"),
    path("sessions/export", views.export, name="session-export"),
    path("sessions/<path:session>/", views.by_path),
]
