import threading
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from django.db import connection

from tests.storage.history.records import finished, store
from tests.storage.history.stored import bytes_on_disk, stored_text
from tests.support.provider import Answer, Refusal
from verifier.core.wire.conversation import Conversation, Tool, Turn
from verifier.storage.config.models import Installation
from verifier.storage.history import erasing
from verifier.storage.history.deletion import (
    apply_retention,
    delete_chosen,
    delete_runs,
    retention_applied,
    rows_deleted,
)
from verifier.storage.history.filters import Filters
from verifier.storage.history.models import (
    Attachment,
    Content,
    Message,
    StoredRun,
    UnfinishedDeletion,
)
from verifier.storage.history.rows import load_run

pytestmark = pytest.mark.usefixtures("transactional_db")


def chat(*texts, **fields):
    return finished(Conversation(tuple(Turn("user", text) for text in texts), **fields))


def delete(*records):
    return delete_runs(StoredRun.objects.filter(id__in=[record.id for record in records]))


def test_only_the_turns_that_no_other_run_holds_are_deleted():
    early, late = chat("trunk", "bough"), chat("trunk", "bough", "twig", "leaflet")
    branch = chat("trunk", "sideshoot")
    store(early, late, branch)
    assert delete(late) == 1
    assert "twig" not in stored_text()
    assert load_run(early.id) == early
    delete(early)
    assert "bough" not in stored_text()
    assert load_run(branch.id) == branch


def test_deleting_an_early_run_leaves_a_later_one_whole():
    early, late = chat("a"), chat("a", "b", "a")
    store(early, late)
    delete(early)
    assert load_run(late.id) == late


def test_shared_images_prompts_and_tools_go_with_their_last_holder():
    def with_image(text):
        turns = (Turn("user", text, ("data:image/png;base64,AAAA",)),)
        return finished(Conversation(turns, "Be brief.", (Tool("sh"),)))

    one, other = with_image("one"), with_image("other")
    store(one, other)
    delete(one)
    assert load_run(other.id) == other
    delete(other)
    assert [model.objects.count() for model in (Content, Message, Attachment)] == [0, 0, 0]


def test_more_runs_than_one_batch_are_deleted():
    store(*(chat("shared", f"bandicoot {n}") for n in range(1100)), finished("kept"))
    assert delete_runs(Filters({"q": "bandicoot"}).runs()) == 1100
    assert [run.title for run in StoredRun.objects.all()] == ["kept"]
    assert "bandicoot" not in stored_text()


def test_a_run_in_flight_is_not_deleted():
    record = store(finished(outcome="running"))
    assert delete(record) == 0
    assert load_run(record.id) == record


def test_the_last_error_goes_with_its_run():
    record = store(finished())
    Installation.objects.create(pk=1, last_error="It said: secret", last_error_run=record.id)
    delete(record)
    assert Installation.get().last_error == ""


def test_holders_of_copies_are_told():
    told = []

    def note(signal, sender, **details):
        told.append(details)

    rows_deleted.connect(note)
    retention_applied.connect(note)
    row = store(finished(batch="upload1"), finished())
    delete_runs(StoredRun.objects.all())
    apply_retention(1)
    assert told[0] == {"batches": {"upload1": [row.id]}}
    assert told[1]["before"] < datetime.now(UTC) - timedelta(hours=23)


@pytest.mark.parametrize(("days", "left"), [(0, 3), (7, 2), (1, 1)])
def test_retention_deletes_older_runs(days, left):
    store(*(finished(created=datetime.now(UTC) - timedelta(days=age)) for age in (0, 2, 30)))
    apply_retention(days)
    assert StoredRun.objects.count() == left


def test_a_deletion_that_was_cut_short_is_finished_later():
    UnfinishedDeletion.objects.create()
    apply_retention(0)
    assert not UnfinishedDeletion.objects.exists()


def test_a_large_file_loses_the_content_at_once_and_is_rebuilt_a_day_later(monkeypatch, settings):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite's files are LAV's to clear.")
    monkeypatch.setattr(erasing, "REBUILT_AT_ONCE", 0)
    delete(store(finished("xqlarge " * 50_000)))
    assert b"xqlarge" not in bytes_on_disk(settings.LAV_HOME)
    file = Path(connection.settings_dict["NAME"])
    size = file.stat().st_size
    apply_retention(0)
    assert file.stat().st_size == size
    UnfinishedDeletion.objects.update(created=datetime.now(UTC) - timedelta(hours=25))
    apply_retention(0)
    assert file.stat().st_size < size - 300_000
    assert not UnfinishedDeletion.objects.exists()


def test_deleting_beside_a_writer_never_takes_what_a_new_run_needs():
    written = []

    def write():
        try:
            written.extend(store(chat("shared", "start", str(n), system="s")) for n in range(60))
        finally:
            connection.close()

    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive():
        for run_id in StoredRun.objects.values_list("id", flat=True):
            conversation = load_run(run_id).conversation
            assert (len(conversation.turns), conversation.system) == (3, "s")
        delete_runs(StoredRun.objects.all())
    assert len(written) == 60
    delete_runs(StoredRun.objects.all())
    assert not Content.objects.exists()


def test_no_trace_of_a_deleted_run_is_left_in_any_file(start_lav, provider):
    lav = start_lav()
    kept = lav.chat("A harmless question").headers["x-lav-run"]
    provider.candidates = [Answer("xqanswer " * 2000), Answer("xqrival"), Refusal(400, "xqquote")]
    run_id = lav.run(lav.chat("zzprompt 秘密 " * 2000, stop=["xqstop"]))["id"]
    secrets = [b"zzprompt", "秘密".encode(), b"xqanswer", b"rival", b"xqquote", b"xqstop"]
    assert all(secret in bytes_on_disk(lav.home) for secret in secrets)

    lav.http.delete(f"/api/runs/{run_id}").raise_for_status()
    remains = bytes_on_disk(lav.home)
    assert [secret for secret in secrets if secret in remains] == []
    assert lav.http.get("/api/runs?q=harmless").json()["runs"][0]["id"] == kept


def test_with_content_off_no_file_ever_holds_any(start_lav, provider):
    lav = start_lav()
    lav.set(storeContent=False)
    provider.candidates = [Answer("xqanswer"), Refusal(400, "xqquote"), Refusal(400, "xqquote")]
    run = lav.run(lav.chat("xqprompt", stop=["xqstop"]))
    assert "answered 400" in run["error"]
    lav.http.post("/api/select", json={"prompt": "xqprompt", "candidates": ["xqone", "xqtwo"]})
    assert len(lav.http.get("/api/runs").json()["runs"]) == 2
    remains = bytes_on_disk(lav.folder)
    words = (b"xqprompt", b"xqanswer", b"xqquote", b"xqstop", b"xqone")
    assert [word for word in words if word in remains] == []


def test_the_run_of_a_file_takes_its_rows_with_it():
    file, other = store(finished("cases.csv", ())), store(finished("unrelated"))
    store(finished("lemur", batch=file.id))
    assert delete_chosen([file.id]) == 2
    assert [run.id for run in StoredRun.objects.all()] == [other.id]
    assert "lemur" not in stored_text()


def test_clearing_out_failed_runs_keeps_the_good_rows_of_a_file_that_failed():
    row = store(finished(batch=store(finished("cases.csv", (), outcome="failed")).id))
    assert delete_runs(Filters({"outcome": "failed"}).runs()) == 1
    assert load_run(row.id)


def test_a_session_stops_counting_its_deleted_runs(lav):
    name = uuid.uuid4().hex
    first, second = (lav.run(lav.chat(headers={"X-LAV-Session": name})) for _ in range(2))
    lav.http.delete(f"/api/runs/{first['id']}").raise_for_status()
    session = lav.http.get(f"/api/sessions/{name}").json()
    usages = (second["answer_usage"], second["verifier_usage"])
    assert (session["runs"], session["tokens"]) == (
        1,
        sum(u["input"] + u["output"] for u in usages),
    )


@pytest.mark.parametrize(
    "change",
    [
        "delete_route('mine')",
        "save_route(Route(name='mine', url=url, key='sk-new'), new=False)",
        "save_route(Route(name='mine', url=url), new=False, forget_key=True)",
    ],
)
def test_a_providers_key_that_is_removed_leaves_the_disk(lav, provider, change):
    key = f"sk-{uuid.uuid4().hex}"
    setup = f"from verifier.core.routes.route import Route; url = {provider.url!r}\n"
    lav.python(f"{setup}config.save_route(Route(name='mine', url=url, key={key!r}), new=True)")
    assert key.encode() in bytes_on_disk(lav.home)
    lav.python(f"{setup}config.{change}")
    assert key.encode() not in bytes_on_disk(lav.home)
