import random
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from tests.storage.history.records import finished, passed_through, store
from verifier.core.errors import InvalidRequest
from verifier.core.wire.conversation import Conversation, ToolCall, Turn
from verifier.storage.history.filters import LONGEST_QUERY, Filters
from verifier.storage.history.indexing import index_a_long_run

pytestmark = pytest.mark.django_db


def titles(**query):
    return [run.title for run in Filters(query).runs()]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("QUOKKA", "Where do quokkas live?"),
        ("live where", "Where do quokkas live?"),
        ("cafe STRASSE", "Café an der Straße"),
        ('"quokkas live"', "Where do quokkas live"),
        ("“quokkas”, live?", "Where do quokkas live"),
        ("quok*", "Where do quokkas live"),
        ("天气？", "今天天气怎么样"),
        ("it’s", "it's so"),
        ("привет", "Привет, мир"),
        ("天气", "今天天气怎么样？"),
        ("样", "今天天气怎么样"),
        ("天气怎么样?", "今天天气怎么样？"),
        ("python 排序", "用Python排序"),
        ("すし", "おすしが好き"),
        ("날씨", "오늘날씨가"),
        ("retention", "call apply_retention(days)"),
        ("😀", "so😀happy"),
        ("x" * 90, "x" * 90),
        *[(text, f"see {text} here") for text in ('"', "'", "*", "%", "_", "\\", "c++", "100%")],
        *[(text, f"see {text} here") for text in ("a OR b", "NOT", "NEAR(a b)", "x:*&!y", "-^z")],
    ],
)
def test_search_finds_what_was_typed_and_nothing_else(query, text):
    store(finished(text, ["-"]), finished("a b c 100 气天 decoy", ["-"]))
    assert titles(q=query) == [text]


def test_any_text_finds_itself():
    chance = random.Random(0)
    alphabet = [
        *map(chr, range(1, 0x250)),
        *"汉字のก한😀\u200d\u2028\ufeffﬁ＂＇＼㎏" * 20,
        *" " * 60,
    ]
    texts = ["x" + "".join(chance.choices(alphabet, k=chance.randint(1, 30))) for _ in range(200)]
    texts.append("".join(map(chr, range(0x4E00, 0x4E00 + LONGEST_QUERY))))
    records = [finished(text) for text in texts]
    store(*records)
    for text, record in zip(texts, records, strict=True):
        assert Filters({"q": text}).runs().filter(id=record.id).exists(), ascii(text)


def test_a_short_word_must_match_whole():
    store(finished("run 12"), finished("run 123"), finished("run 1"))
    assert titles(q="run 12") == ["run 12"]


def test_search_covers_every_answer_and_a_prompt_beyond_its_title():
    store(finished("filler " * 500 + "wombat", ["First.", "A losing numbat."]), finished("other"))
    assert len(titles(q="wombat numbat")) == 1


def test_search_covers_tool_calls_and_the_results_just_received():
    turns = (Turn("user", "Go"), Turn("assistant", "Hm"), Turn("tool", "segfault"))
    record = finished(Conversation(turns))
    record.candidates[1].tool_calls = (
        ToolCall("1", "write", r'{"text": "a\nbilby \u5929\u6c14"}'),
    )
    store(record, finished("other"))
    assert titles(q="segfault write bilby 天气") == ["Go"]


def test_search_covers_the_detail_of_other_kinds():
    store(finished("echo", kind="echo", detail={"gates": [{"why": "它忽略了悲伤"}]}), finished())
    assert titles(q="悲伤") == ["echo"]
    assert titles(q="gates") == []


def test_a_run_can_be_found_while_it_runs_and_by_its_answer_afterwards():
    record = finished("dingo", ["galah", "emu"])
    store(replace(record, outcome="running", candidates=[]))
    assert (titles(q="dingo"), titles(q="galah")) == (["dingo"], [])
    store(record)
    assert titles(q="dingo galah") == ["dingo"]


def test_a_long_run_is_found_by_its_answers_at_once_and_by_the_rest_once_indexed():
    store(finished("filler " * 5000 + "wombat", ["A numbat.", "Two."]), finished("other"))
    assert (len(titles(q="numbat")), titles(q="wombat")) == (1, [])
    assert index_a_long_run({})
    assert len(titles(q="numbat wombat")) == 1
    assert not index_a_long_run({})


def test_a_huge_prompt_is_stored_and_its_start_can_be_found():
    store(finished(" ".join(f"слово{n}" for n in range(150_000))))
    assert len(titles(q="слово999")) == 1


@pytest.mark.parametrize(
    "wanted",
    [{"session": "s 1"}, {"model": "m"}, {"kind": "echo"}, {"outcome": "failed"}, {"batch": "b"}],
)
def test_each_filter_keeps_only_its_runs(wanted):
    store(finished("wanted", **wanted), finished("other"))
    assert titles(**wanted) == ["wanted"]


def test_runs_can_be_filtered_by_client_key_and_by_low_scores():
    store(finished("keyed", client_key="app"), finished("poor", low_scores=True), finished())
    assert (titles(key="app"), titles(scores="low")) == (["keyed"], ["poor"])


def test_pass_throughs_can_be_filtered_by_cause():
    wanted = store(passed_through("housekeeping"), passed_through("disabled"))
    assert [run.id for run in Filters({"reason": "housekeeping"}).runs()] == [wanted.id]


def test_evaluation_rows_are_listed_only_when_asked_for():
    store(finished("traffic"), finished("row", origin="eval", batch="e1"))
    assert titles() == ["traffic"]
    assert titles(batch="e1") == titles(origin="eval") == ["row"]
    assert titles(origin="all") == ["row", "traffic"]


def test_days_include_both_ends_in_the_given_time_zone():
    for day, hour in ((1, 23), (2, 0), (2, 23), (3, 0)):
        store(finished(f"{day} at {hour}", created=datetime(2027, 1, day, hour, 59, tzinfo=UTC)))
    day = {"since": "2027-01-02", "until": "2027-01-02"}
    assert titles(**day) == ["2 at 23", "2 at 0"]
    assert titles(**day, tz="Asia/Shanghai") == ["2 at 0", "1 at 23"]


def test_each_bad_filter_is_named():
    bad = {"since": "1/2/2027", "until": "9999-12-31", "outcome": "won", "tz": "Asia", "q": "\0"}
    with pytest.raises(InvalidRequest) as caught:
        titles(**bad)
    assert caught.value.fields.keys() == bad.keys()
