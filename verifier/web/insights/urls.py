from django.urls import path

from verifier.web.insights import views

urlpatterns = [
    path("insights/", views.insights, name="insights"),
    path("insights/review/", views.review, name="review"),
]
