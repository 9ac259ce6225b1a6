from django.urls import path

from verifier.web.settings import providers, sessions, views

urlpatterns = [
    path("settings/", views.page, name="settings"),
    path("settings/revision/", views.revision, name="settings-revision"),
    path("settings/troubles/", views.troubles, name="settings-troubles"),
    path("settings/models/", views.model_options, name="model-options"),
    path("settings/cards/<slug:name>/", views.card, name="settings-card"),
    path("settings/local/", providers.local_status, name="local-status"),
    path("settings/new-route/", providers.edit, name="route-add"),
    path("settings/routes/", providers.routes, name="routes"),
    path("settings/routes/<slug:name>/", providers.edit, name="route-edit"),
    path("settings/routes/<slug:name>/test/", providers.test, name="route-test"),
    path("settings/routes/<slug:name>/default/", providers.make_default, name="route-default"),
    path("settings/routes/<slug:name>/delete/", providers.delete, name="route-delete"),
    path("settings/session/", sessions.card, name="session-card"),
]
