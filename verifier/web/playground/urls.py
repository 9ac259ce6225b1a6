from django.urls import path

from verifier.services.live.command_reporter import REPORT_PATH
from verifier.web.live import views as live
from verifier.web.playground import views

urlpatterns = [
    path("", views.page, name="playground"),
    path("playground/chat/", views.chat, name="playground-chat"),
    path("playground/judge/", views.judge, name="playground-judge"),
    path("playground/deleted/", views.deleted, name="playground-deleted"),
    path("playground/connect/", views.connect, name="playground-connect"),
    path("runs/<slug:run_id>/stop/", live.stop, name="run-stop"),
    path(REPORT_PATH.removeprefix("/"), live.take_report),
]
