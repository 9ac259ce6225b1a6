from django.urls import include, path

from verifier.web.evaluation import views

one = [
    path("", views.detail, name="evaluation"),
    path("stop/", views.stop, name="evaluation-stop"),
    path("resume/", views.resume, name="evaluation-resume"),
    path("apply/", views.apply, name="evaluation-apply"),
    path("delete/", views.delete, name="evaluation-delete"),
    path("results.json", views.download_json, name="evaluation-json"),
    path("rows.csv", views.download_csv, name="evaluation-csv"),
]
urlpatterns = [
    path("eval/", views.index, name="evaluations"),
    path("eval/columns/", views.columns, name="evaluation-columns"),
    path("eval/start/", views.start, name="evaluation-start"),
    path("eval/<slug:evaluation_id>/", include(one)),
]
