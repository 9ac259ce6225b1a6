from django.urls import include, path

from verifier.web.run import pieces, views

of_a_run = [
    path("", views.page, name="run"),
    path("pick/", views.pick, name="run-pick"),
    path("rejudge/", views.rejudge, name="run-rejudge"),
    path("retry/", views.retry, name="run-retry"),
    path("pair/<int:a>/<int:b>/", pieces.pair, name="run-pair"),
    path("diff/", pieces.diff, name="run-diff"),
    path("instructions/", pieces.instructions, name="run-instructions"),
    path("turns/<int:start>-<int:end>/", pieces.turns, name="run-turns"),
    path("turns/<int:index>/", pieces.whole_turn, name="run-turn"),
    path("turns/<int:index>/images/<int:image>/", pieces.image, name="run-image"),
]

urlpatterns = [path("runs/<slug:run_id>/", include(of_a_run))]
