from django.urls import path

from verifier.web.history import views

urlpatterns = [
    path("runs/", views.runs, name="runs"),
    path("runs/delete/", views.delete, name="runs-delete"),
    path("runs/export/", views.download, name="runs-export"),
]
