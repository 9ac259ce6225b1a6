from django.urls import path

from judge import api, batch_views, views

urlpatterns = [
    path("api/echo-judge", api.judge),
    path("judge/", views.page, name="judge"),
    path("judge/start/", views.start, name="judge-start"),
    path("judge/rank/", views.rank, name="judge-rank"),
    path("judge/redo/", views.redo, name="judge-redo"),
    path("judge/runs/<slug:run_id>/redos/", views.redos, name="judge-redos"),
    path("judge/runs/<slug:run_id>/retry/", views.retry, name="judge-retry"),
    path("judge/columns/", batch_views.columns, name="judge-columns"),
    path("judge/preparation/", views.preparation, name="judge-preparation"),
    path("judge/files/", batch_views.upload, name="judge-upload"),
    path("judge/files/<slug:run_id>/", batch_views.page, name="judge-file"),
    path(
        "judge/files/<slug:run_id>/results.<slug:suffix>",
        batch_views.download,
        name="judge-results",
    ),
    path("judge/files/<slug:run_id>/resume/", batch_views.resume, name="judge-resume"),
    path("judge/files/<slug:run_id>/delete/", batch_views.delete, name="judge-delete"),
]
