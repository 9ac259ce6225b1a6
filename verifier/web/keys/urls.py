from django.urls import path

from verifier.web.keys import views

urlpatterns = [
    path("settings/keys/", views.listing, name="keys"),
    path("settings/new-key/", views.add, name="key-add"),
    path("settings/keys/<slug:name>/budget/", views.budget, name="key-budget"),
    path("settings/keys/<slug:name>/revoke/", views.revoke, name="key-revoke"),
]
