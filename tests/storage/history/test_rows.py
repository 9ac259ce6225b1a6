import secrets
from datetime import UTC, datetime

import msgspec
import pytest
from django.utils import translation
from msgspec.structs import fields, replace

from tests.storage.history.records import finished, store
from tests.storage.history.stored import stored_text
from verifier.core.errors import failure_of
from verifier.core.failure import Failure
from verifier.core.runs.record import (
    CandidateRecord,
    CheckReport,
    ContextCut,
    RunRecord,
    VerdictRecord,
)
from verifier.core.settings.prices import PriceTable
from verifier.core.tournament.schedule import Standing
from verifier.core.wire.conversation import Conversation, Tool, ToolCall, Turn
from verifier.core.wire.reply import Usage
from verifier.storage.history import contents
from verifier.storage.history.described import describe
from verifier.storage.history.models import Content, Message, StoredRun
from verifier.storage.history.redaction import without_content
from verifier.storage.history.rows import load_run, load_runs

pytestmark = pytest.mark.django_db

IMAGE = "data:image/png;base64," + "QUJD" * 5000


def full_record(text):
    """Every field is set, and `text` is wherever a user or a model can write."""
    call = ToolCall(text, text, text)
    conversation = Conversation(
        turns=(
            Turn("user", text, images=(IMAGE, text)),
            Turn("assistant", text, tool_calls=(call,)),
            Turn("tool", text, tool_call_id=text),
        ),
        system=text,
        tools=(Tool(text, text, text),),
    )
    failure = Failure("upstream_error", "It answered %(status)s.", {"status": 400}, text)
    step = {
        "text": text,
        "reasoning": text,
        "failure": failure,
        "usage": Usage(9, 3, 2, 1),
        "ended": 1.5,
    }
    candidate = CandidateRecord(
        index=0,
        model="gen",
        state="complete",
        call_draft=text,
        tool_calls=(call,),
        length=7,
        same_as=0,
        finish="length",
        refusal=True,
        checks=CheckReport((failure,), (failure,), 0.5),
        started=0.25,
        first_token=0.0,
        **step,
    )
    scores = {"round": "pivot", "state": "scored", "calls": 2, "started": 0.5}
    names = ("owner", "parent", "batch", "session", "session_parent", "client", "protocol", "route")
    return RunRecord(
        **{name: name for name in (*names, "model", "verifier_route", "verifier_model")},
        id="abc123",
        kind="echo",
        origin="mcp",
        created=datetime(2027, 1, 2, 3, 4, 5, 678901, tzinfo=UTC),
        settings={"criteria": text, "repeats": 2},
        parameters={"stop": [text], "temperature": 0.0},
        title=text.replace("\0", ""),
        conversation=conversation,
        candidates=[candidate, replace(candidate, index=1)],
        verdicts=[
            VerdictRecord(index=0, candidates=(1, 0), rewards=(0.0, 1 / 3), **scores, **step),
            VerdictRecord(index=1, candidates=(1, 2, 0), rewards=(0.5, 0.0, 1.0), **scores, **step),
        ],
        standings=[Standing(1, 0.75, 2, 0.1, pivot=True), Standing(0, None)],
        cut=ContextCut(9, 8, 7),
        detail={text: {"notes": [text, None, 0]}},
        answer_usage=Usage(2**40, 5, 4, 3),
        verifier_usage=Usage(19, 8, 7, 6),
        verifier_calls=3,
        outcome="fallback",
        winner=0,
        reason="deadline",
        stop="deadline",
        effect="read",
        translated_to="chat",
        dropped=("top_k",),
        shadow=True,
        low_scores=True,
        client_key="app",
        progress={"step": 0.5},
        full_calls=12,
        failure=failure,
        duration=2.25,
        user_pick=0,
    )


def test_the_full_record_leaves_no_field_at_its_default():
    record = full_record("x")
    for value in (record, record.candidates[0], record.verdicts[0]):
        unset = [f.name for f in fields(value) if getattr(value, f.name) in (f.default, [], {})]
        assert set(unset) <= {"has_content"}


@pytest.mark.parametrize("text", ["plain", "nul\0 '%s' \\ \"%\" ? \r\n 汉字 😀 \u2028"])
def test_every_field_survives_storage(text):
    record = store(full_record(text))
    assert load_run(record.id) == record


def test_a_large_text_is_stored_in_pieces_under_the_digest_of_its_whole_json(monkeypatch):
    record = full_record('*nul\0 \\ " \n 汉字 😀' * 5)
    turn = record.conversation.turns[1]
    whole = contents.digest_of(turn)
    monkeypatch.setattr(contents, "PIECE_CHARACTERS", 7)
    assert contents.digest_of(turn) == whole
    assert load_run(store(record).id) == record


def test_a_nul_in_a_listed_field_becomes_a_replacement_character():
    record = store(finished("a\0b", model="m\0", session="s\0"))
    loaded = load_run(record.id)
    assert (loaded.title, loaded.model) == ("a\ufffdb", "m\ufffd")
    assert loaded.conversation.task == "a\0b"


def test_an_absurdly_long_model_name_is_cut_and_the_run_kept():
    name = secrets.token_hex(5000)
    assert load_run(store(finished(model=name)).id).model == name[:200]


def test_a_finished_run_replaces_its_running_row():
    record = finished()
    store(replace(record, outcome="running", candidates=[], winner=None))
    store(record)
    assert load_run(record.id) == record
    assert StoredRun.objects.get().heartbeat is None


def test_an_agents_conversation_takes_room_in_proportion_to_its_length():
    turns, sizes = [Turn("user", "Fix the bug. " * 100, images=(IMAGE,))], {}
    start = len(stored_text())
    for step in range(1, 201):
        conversation = Conversation(tuple(turns), "Be careful. " * 1000, (Tool("sh", "x" * 9000),))
        record = store(finished(conversation))
        call = ToolCall(f"call{step}", "sh", f'{{"cmd": "cat {step}"}}')
        turns += [Turn("assistant", tool_calls=(call,)), Turn("tool", f"line {step}\n" * 300)]
        if step % 100 == 0:
            sizes[step] = len(stored_text()) - start
    assert sizes[200] < 2.1 * sizes[100]
    assert sizes[200] < 2 * len(msgspec.json.encode(conversation))
    assert Message.objects.count() == 399
    assert load_run(record.id).conversation == conversation


def test_an_image_is_stored_once_whichever_turns_hold_it():
    first = Conversation((Turn("user", "Look", (IMAGE, IMAGE)), Turn("user", "Again", (IMAGE,))))
    second = Conversation((Turn("user", "Elsewhere", (IMAGE,)),))
    records = [store(finished(first), finished(first)), store(finished(second))]
    assert stored_text().count(IMAGE) == 1
    assert [load_run(record.id).conversation for record in records] == [first, second]


def test_many_runs_load_whole_and_in_order_in_the_queries_of_one(django_assert_num_queries):
    start = (Turn("user", "Look", (IMAGE,)), Turn("assistant", "Seen"))
    branches = [Conversation((*start, Turn("user", f"Now {n}")), f"Be {n}") for n in range(9)]
    records = [store(finished(each)) for each in (*branches, Conversation(start), Conversation())]
    records.reverse()
    with django_assert_num_queries(5):
        assert load_runs(["deleted", *(record.id for record in records)]) == records


def test_without_content_nothing_that_anyone_wrote_is_stored():
    record = store(without_content(full_record("zebrafish")))
    assert "zebrafish" not in stored_text()
    assert not Content.objects.exists()
    loaded = load_run(record.id)
    assert (loaded.candidates[0].length, loaded.verdicts[0].rewards[1]) == (7, 1 / 3)
    assert loaded.settings == {"repeats": 2}


WITHHELD = "The error's text was not stored, since it may quote the conversation."


REFUSED = Failure("upstream_error", "The route “%(route)s” answered 400.", {"route": "a"}, "secret")


@pytest.mark.parametrize(
    ("failure", "kept"),
    [
        (None, ""),
        (failure_of(KeyError("secret")), "Internal error: KeyError."),
        (
            REFUSED.within("verdict_failed", "A verdict failed."),
            f"A verdict failed. The route “a” answered 400. {WITHHELD}",
        ),
        (Failure("unknown", detail="secret is not allowed"), WITHHELD),
    ],
)
def test_without_content_an_error_keeps_only_lavs_own_words(failure, kept):
    assert without_content(finished(failure=failure)).error == kept


def test_a_stored_failure_is_shown_in_the_readers_language():
    record = load_run(store(finished(failure=REFUSED.within("x", "A verdict failed."))).id)
    with translation.override("zh-hans"):
        assert record.error.startswith("有一次判定失败")


def test_the_api_names_the_slots_of_a_pair_and_lists_those_of_a_group():
    pair, group = describe(full_record("x"), PriceTable())["verdicts"]
    assert (pair["a"], pair["b"], pair["reward_a"], pair["reward_b"]) == (1, 0, 0.0, 1 / 3)
    assert (group["a"], group["candidates"], group["rewards"]) == (None, (1, 2, 0), (0.5, 0.0, 1.0))
    assert pair["error"] == "It answered 400: x"


def test_turning_content_off_during_a_run_removes_what_its_start_stored():
    record = finished("okapi")
    store(replace(record, outcome="running", candidates=[]))
    store(without_content(record))
    assert "okapi" not in stored_text()
