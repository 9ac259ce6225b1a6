import asyncio

import pytest

from tests.services.live.runs import begin, complete, finish, plan, write
from verifier.core.runs import events
from verifier.core.runs.run import new_record
from verifier.services import runkinds as kinds
from verifier.services.live import board
from verifier.services.live.reports import RunsUpdate
from verifier.web.live import screen
from verifier.web.live.screen import MOST_ENDED, MOST_RUNNING, Screen


@pytest.fixture(autouse=True)
def _no_hurry(monkeypatch):
    monkeypatch.setattr(screen, "RENDER_SECONDS", 60)
    monkeypatch.setattr(screen, "LOOKUP_SECONDS", 0)
    monkeypatch.setattr(board, "LINGER_SECONDS", 60)


@pytest.fixture
def feed(runtime):
    return Screen(runtime, feed=True)


def named(changes, name):
    return [change[1:] for change in changes if change[0] == name]


async def test_a_page_opened_mid_run_gets_all_the_text_so_far(runtime, feed):
    run = begin(runtime)
    write(run, 0, "Half ")
    write(run, 0, "an answer", reasoning="Hm.")
    complete(run, 1, "**Done**")

    changes = await feed.changes()

    assert "<strong>Done</strong>" in named(changes, "card")[0][1]
    assert [change[1:] for change in named(changes, "append")] == [
        ["candidate-0", "reasoning", "Hm."],
        ["candidate-0", "text", "Half an answer"],
    ]


async def test_only_what_is_new_is_sent(runtime, feed):
    run = begin(runtime)
    write(run, 0, "One")
    await feed.changes()
    assert await feed.changes() == []

    write(run, 0, " two")
    assert await feed.changes() == [["append", run.record.id, "candidate-0", "text", " two"]]
    plan(run, 0, 1)
    assert [change[:3] for change in await feed.changes()] == [["part", run.record.id, "judging"]]


async def test_whole_paragraphs_become_markdown_while_the_rest_streams(runtime, feed):
    run = begin(runtime)
    write(run, 0, "*One")
    await feed.changes()
    write(run, 0, "*\n\nTw")
    assert [change[3:] for change in await feed.changes()] == [["<p><em>One</em></p>\n", "Tw"]]
    write(run, 0, "o\n\nThree")
    assert [change[3:] for change in await feed.changes()] == [["<p>Two</p>\n", "Three"]]


async def test_a_candidate_that_is_drawn_again_gets_its_text_again(runtime, feed):
    run = begin(runtime)
    write(run, 0, "Let me look.")
    await feed.changes()
    write(run, 0, call="search")

    appended = [change[2:] for change in named(await feed.changes(), "append")]

    assert appended == [["text", "Let me look."], ["call_draft", "search"]]


async def test_a_run_that_ends_between_two_looks_is_still_shown(runtime, feed):
    await feed.changes()
    finish(begin(runtime))
    assert 'data-outcome="selected"' in named(await feed.changes(), "card")[0][1]


async def test_a_new_page_draws_finished_runs_in_the_order_they_ended(runtime, feed):
    first, second, third = (begin(runtime) for _ in range(3))
    for run in (second, first, third):
        finish(run)
    drawn = [run_id for run_id, _ in named(await feed.changes(), "card")]
    assert drawn == [run.record.id for run in (second, first, third)]


async def test_a_pass_through_has_no_card_but_can_be_found(runtime, feed):
    run = begin(runtime, candidates=0)
    assert await feed.changes() == [["feed", [], ""]]
    assert runtime.board.get(run.record.id) is run.record


async def test_hundreds_of_runs_fill_a_bounded_feed(runtime, feed):
    runs = [begin(runtime) for _ in range(300)]
    changes = await feed.changes()
    assert len(named(changes, "card")) == MOST_RUNNING
    assert named(changes, "feed")[0][1] == f"{300 - MOST_RUNNING} more runs are in flight."

    for run in runs:
        finish(run)
    assert len(named(await feed.changes(), "feed")[0][0]) == MOST_ENDED
    assert await feed.changes() == []


async def test_runs_that_do_not_fit_in_a_turn_go_first_in_the_next(runtime, feed, monkeypatch):
    monkeypatch.setattr(screen, "RENDER_SECONDS", -1)
    runs = [begin(runtime) for _ in range(3)]
    shown = []
    for _ in runs:
        for run in runs:
            write(run, 0, "more ")
        shown += [run_id for run_id, _ in named(await feed.changes(), "card")]
    assert sorted(shown) == sorted(run.record.id for run in runs)


async def test_text_does_not_wait_for_other_runs_to_be_drawn(runtime, feed, monkeypatch):
    runs = [begin(runtime) for _ in range(3)]
    await feed.changes()
    monkeypatch.setattr(screen, "RENDER_SECONDS", -1)
    for run in runs:
        plan(run, 0, 1)
        write(run, 0, "word")
    first, rest = await feed.changes(), await feed.changes() + await feed.changes()
    assert (len(named(first, "append")), len(named(first, "part"))) == (3, 1)
    assert [change[0] for change in rest] == ["part", "part"]


async def test_a_followed_run_stays_out_of_the_feed(runtime, feed):
    run = begin(runtime)
    feed.follow(run.record.id)
    assert named(await feed.changes(), "feed") == [[[], ""]]
    finish(run)
    assert [change[0] for change in await feed.changes()] == ["card"]
    assert await feed.changes() == []


async def test_a_run_that_has_left_the_board_comes_from_history(runtime, feed, monkeypatch):
    monkeypatch.setattr(board, "LINGER_SECONDS", -1)
    run = begin(runtime)
    complete(run, 0, "Stored answer")
    finish(run)
    feed.follow(run.record.id)
    assert "Stored answer" in named(await feed.changes(), "card")[0][1]


async def test_an_unknown_run_is_called_gone(feed):
    feed.follow("unknown")
    changes = [change for _ in range(5) for change in await feed.changes()]
    ((_, html),) = named(changes, "card")
    assert "not in the history" in html


async def test_a_run_whose_process_falls_silent_leaves_the_feed(runtime, feed, monkeypatch):
    record = new_record("cli")
    runtime.board.take(RunsUpdate([record]))
    assert named(await feed.changes(), "feed") == [[[record.id], ""]]

    monkeypatch.setattr(board, "SILENCE_SECONDS", -1)
    changes = [change for _ in range(5) for change in await feed.changes()]
    assert named(changes, "feed") == [[[], ""]]


async def test_another_kind_of_run_uses_its_own_template(runtime, feed, monkeypatch):
    monkeypatch.setitem(kinds.KINDS, "poll", kinds.RunKind("poll", "Poll", "run/gone.html"))
    run = begin(runtime, candidates=0, origin="api", prompt="", kind="poll")
    html = named(await feed.changes(), "card")[0][1]
    assert "Poll" in html and "not in the history" in html
    run.emit(events.DetailChanged({"votes": 1}))
    assert len(named(await feed.changes(), "card")) == 1


async def test_a_run_that_cannot_be_drawn_does_not_stop_the_others(runtime, feed, monkeypatch):
    monkeypatch.setitem(kinds.KINDS, "bad", kinds.RunKind("bad", "Bad", "no/such.html"))
    begin(runtime, kind="bad")
    good = begin(runtime)
    assert [run_id for run_id, _ in named(await feed.changes(), "card")] == [good.record.id]


async def test_stop_cancels_a_run_that_a_page_started(runtime, async_client):
    task = runtime.spawn(asyncio.Event().wait(), key="abc")
    assert (await async_client.post("/runs/abc/stop/")).status_code == 204
    await asyncio.wait([task])
    assert task.cancelled()
