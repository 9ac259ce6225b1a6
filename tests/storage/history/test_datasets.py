import json

import pytest
from asgiref.sync import async_to_sync

from tests.storage.history.records import finished, store
from verifier.core.failure import Failure
from verifier.core.runs.record import CheckReport
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.conversation import Conversation, Tool, ToolCall, Turn
from verifier.evaluation.examples import read_examples
from verifier.storage.history.datasets import eval_rows, preference_pairs
from verifier.storage.history.exports import FORMATS, export
from verifier.storage.history.filters import Filters
from verifier.storage.history.redaction import without_content
from verifier.storage.measures.models import Review

pytestmark = pytest.mark.usefixtures("transactional_db")

CALL = ToolCall("call1", "sh", '{"cmd": "ls"}')
AGENT = Conversation(
    (
        Turn("user", "Go"),
        Turn("assistant", tool_calls=(CALL,)),
        Turn("tool", "a.py", (), (), "call1"),
    ),
    "Be careful.",
    (Tool("sh", "Runs a command.", '{"type":"object"}'),),
)
PICTURE = Conversation((Turn("user", "What is it?", ("data:image/png;base64,AAAA",)),))


@async_to_sync
async def exported(name):
    return b"".join(
        [data async for data in export(Filters({}).runs(), FORMATS[name], PriceTable())]
    )


def rows(name):
    return [json.loads(line) for line in exported(name).splitlines()]


def pairs():
    return [(row["chosen"][0]["content"], row["rejected"][0]["content"]) for row in rows("pairs")]


def test_an_eval_file_marks_the_users_pick_and_its_copies_correct():
    record = finished("Which?", ["a", "b", "broken", "b"], user_pick=1)
    record.candidates[2].state = "failed"
    store(record, finished("no pick"), without_content(finished(user_pick=0)))
    labelled = {"candidates": ["a", "b", "b"], "correct": [False, True, True]}
    assert rows("eval") == [{"id": record.id, "prompt": "Which?", **labelled}]


@pytest.mark.parametrize("conversation", [AGENT, PICTURE, Conversation.of("Plain")])
def test_an_evaluation_reads_the_file_back_as_it_was(conversation):
    record = finished(conversation, user_pick=1)
    record.candidates[1].tool_calls = (CALL,)
    store(record)
    (example,) = read_examples(exported("eval")).rows
    assert example.conversation == conversation
    assert [(c.text, c.tool_calls) for c in example.candidates] == [("One.", ()), ("Two.", (CALL,))]
    assert example.correct == (False, True)


def test_the_winner_is_chosen_over_each_answer_that_it_beat():
    store(finished("Which?", ["worse", "best", "tied", "worse"], scores=[0.1, 0.9, 0.9, 0.1]))
    assert rows("pairs") == [
        {
            "prompt": [{"role": "user", "content": "Which?"}],
            "chosen": [{"role": "assistant", "content": "best"}],
            "rejected": [{"role": "assistant", "content": "worse"}],
        }
    ]


def test_an_echo_judgment_gives_pairs_by_rank_not_by_score():
    record = finished(answers=["gated", "kind"], scores=[0.9, 0.6], kind="echo", winner=1)
    record.standings.reverse()
    store(record)
    assert pairs() == [("kind", "gated")]


def test_the_users_pick_counts_before_the_verifiers():
    store(finished(answers=["a", "b", "c"], user_pick=2))
    assert pairs() == [("c", "a"), ("c", "b")]


def test_runs_without_a_preference_give_no_pairs():
    tied = finished()
    store(tied, finished(outcome="fallback"), finished(answers=["a", "a"]), finished(PICTURE))
    Review.objects.create(run_id=tied.id, answer="tie", is_close_call=True)
    assert pairs() == []


def test_pairs_give_tool_arguments_as_objects_as_chat_templates_expect():
    store(finished(AGENT))
    (row,) = rows("pairs")
    assert [message["role"] for message in row["prompt"]] == ["system", "user", "assistant", "tool"]
    assert row["prompt"][2]["tool_calls"][0]["function"]["arguments"] == {"cmd": "ls"}
    assert row["tools"][0]["function"]["parameters"] == {"type": "object"}


@pytest.mark.parametrize(("pick", "expected"), [(0, ("a", "b")), (None, ("b", "a"))])
def test_a_run_and_its_rejudgments_give_one_preference(pick, expected):
    first = store(finished("Q", ("a", "b"), user_pick=pick))
    second = store(finished("Q", ("a", "b"), origin="rejudge", parent=first.id))
    store(finished("Q", ("a", "b"), scores=[0.1, 0.9], origin="rejudge", parent=second.id))
    assert pairs() == [expected]


def test_tool_arguments_are_exported_as_people_read_them():
    record = finished(user_pick=0)
    record.candidates[0].tool_calls = (ToolCall("call1", "weather", '{"city": "\\u676d\\u5dde"}'),)
    (row,) = eval_rows(record)
    assert row["candidates"][0]["tool_calls"][0]["function"]["arguments"] == '{"city": "杭州"}'


@pytest.mark.parametrize(("outcome", "rejected"), [("selected", ["One."]), ("fallback", [])])
def test_an_answer_that_failed_a_check_is_rejected_only_by_a_real_winner(outcome, rejected):
    record = finished(standings=[], winner=1, outcome=outcome)
    record.candidates[0].checks = CheckReport((Failure("empty", "Empty."),))
    assert [pair["rejected"][0]["content"] for pair in preference_pairs(record)] == rejected
