from datetime import UTC, datetime, timedelta

import pytest

from tests.storage.history.records import finished, passed_through, store
from verifier.core.failure import Failure
from verifier.core.runs.record import CheckReport
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.reply import Usage
from verifier.storage.history.deletion import delete_runs
from verifier.storage.history.models import StoredRun
from verifier.storage.measures.models import DailyTotal
from verifier.web.insights.chart import chart_of
from verifier.web.insights.scope import Scope
from verifier.web.insights.shares import Share
from verifier.web.insights.summary import break_down

pytestmark = pytest.mark.usefixtures("transactional_db")

PRICES = {"gen": {"input": 1000, "output": 10_000}, "judge": {"input": 100, "output": 100}}


def whole(prices=PRICES, **scope):
    return break_down(Scope(**scope), PriceTable(prices)).whole


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


@pytest.fixture
def traffic():
    """Each candidate takes 1 s, 100 input and 10 output tokens, so it costs $0.20."""
    judged = {"verifier_calls": 4, "full_calls": 12, "verifier_usage": Usage(900, 100)}
    three = ["a", "b", "c"]
    store(
        finished("kept", three, scores=[0.9, 0.5, 0.1], duration=2, **judged),
        finished("narrow", three, scores=[0.5, 0.1, 0.6], duration=3, **judged),
        finished("wide", three, scores=[0.1, 0.8, 0.5], duration=21, **judged),
        finished("same", ["a", "a", "a"], scores=[0, 0, 0], duration=1.5, full_calls=12),
        finished("late", three, outcome="fallback", reason="deadline", duration=5, **judged),
        passed_through("housekeeping"),
        passed_through("housekeeping"),
        passed_through("disabled"),
        finished("not traffic", origin="eval"),
        finished("not traffic", origin="rejudge"),
        finished("not a tournament", kind="echo"),
        finished("not over", outcome="running"),
    )


def test_picks_and_margins(traffic):
    summary = whole()
    assert (summary.runs, summary.tournaments) == (8, 5)
    assert (summary.differed, summary.identical) == (Share(2, 4), Share(1, 4))
    assert summary.differed_by_chance == pytest.approx(3 * (2 / 3) / 4)
    assert summary.margin == pytest.approx((0.1 + 0.7) / 2)
    assert [band.share.hits for band in summary.margin_bands] == [0, 0, 1, 0, 1]


def test_causes(traffic):
    summary = whole()
    assert summary.fell_back == Share(1, 5)
    assert [(c.reason, c.share.hits) for c in summary.fallbacks + summary.passthroughs] == [
        ("deadline", 1),
        ("housekeeping", 2),
        ("disabled", 1),
    ]


def test_wait_cost_and_calls(traffic):
    summary = whole()
    assert (summary.median_wait, summary.long_wait) == (2, 20)  # of 0.5, 1, 2, 4 and 20
    assert summary.spending.first == (5 * 110, pytest.approx(5 * 0.2))
    assert summary.spending.added == (10 * 110 + 4000, pytest.approx(10 * 0.2 + 4 * 0.1))
    assert summary.spending.added_multiple == pytest.approx(2.4)
    assert whole({}).spending.added_multiple == pytest.approx(5100 / 550)
    assert summary.calls_saved == Share(48 - 12, 48)


def test_a_skipped_step_costs_but_is_no_tournament():
    store(finished(), finished(outcome="skipped", reason="only_reads", standings=[], winner=0))
    summary = whole()
    assert (summary.tournaments, summary.differed) == (1, Share(0, 1))
    assert [(cause.reason, cause.share.hits) for cause in summary.skips] == [("only_reads", 1)]
    assert summary.spending.added == (220, pytest.approx(0.4))
    (bar,) = chart_of(break_down(Scope(), PriceTable()).by_day, None).bars
    assert [part.runs for part in bar.segments] == [0, 1, 0]


def test_shadow_runs_say_what_would_have_changed_and_at_what_cost():
    shadow = {"shadow": True, "duration": 30, "verifier_usage": Usage(900, 100)}
    unjudged = passed_through("shadow")
    unjudged.answer_usage = Usage(100, 10)
    store(finished(scores=[0.1, 0.9], **shadow), finished(**shadow), finished(), unjudged)
    summary = whole()
    assert summary.shadow[:3] == (2, Share(1, 2), 0.5)
    assert summary.shadow.cost_of_a_change == pytest.approx(2 * (0.2 + 0.1))
    assert summary.shadow.spending.added_multiple == pytest.approx(1.5)
    assert summary.median_wait == 0
    assert summary.total.cost == pytest.approx(7 * 0.2 + 2 * 0.1)


def test_a_pick_by_the_checks_has_no_margin_and_owes_nothing_to_chance():
    record = finished(standings=[], winner=1, stop="one_passed")
    record.candidates[0].checks = CheckReport((Failure("empty", "Empty."),))
    store(record)
    summary = whole()
    assert (summary.differed, summary.first_failed_checks) == (Share(1, 1), 1)
    assert (summary.margin, summary.differed_by_chance) == (None, 1)


def test_abandoned_judging_saves_no_calls():
    store(finished(stop="abandoned", verifier_calls=2, full_calls=12))
    assert whole().calls_saved == Share(0, 0)


def test_tokens_that_an_older_release_stored_still_count():
    store(finished())
    total = DailyTotal.objects.get()
    total.figures["tokens:input extra upstream gen"] = 1000
    total.save()
    assert whole().spending.added.tokens == 1110


def test_a_cost_needs_a_price_for_every_model_that_was_paid():
    record = finished()
    record.candidates[1].model = "other model@elsewhere"
    store(record)
    assert whole().spending.added == (110, None)
    prices = PRICES | {"other model": {"input": 1000, "output": 0}}
    assert whole(prices).spending.added == (110, pytest.approx(0.1))


def test_a_pick_that_repeats_the_first_answer_did_not_differ():
    record = finished(answers=["a", "b", "a"], scores=[0.9, 0.1, 0.9], winner=2)
    record.candidates[0].same_as, record.candidates[2].same_as = 2, None
    store(record)
    assert whole().differed == Share(0, 1)


def test_margins_of_the_full_schedule_are_rewards_too():
    verdicts = [(0, 1, 0.2, 0.9), (1, 0, 0.7, 0.4)]
    store(finished(scores=[0.38, 0.62], verdicts=verdicts, settings={"schedule": "full"}))
    assert whole().margin == pytest.approx(0.8 - 0.3)


def test_period_model_and_session_narrow_the_runs():
    for age, model, session in ((0, "a", ""), (6, "a", "s"), (7, "b", "s"), (400, "b", "t")):
        store(finished(created=days_ago(age), model=model, session=session))
    assert [whole(period=period).runs for period in ("1", "7", "30", "all")] == [1, 2, 3, 4]
    assert (whole(model="a").runs, whole(session="s").runs) == (2, 2)
    assert whole(model="b", session="s").runs == 1


def test_a_client_key_narrows_the_runs_with_or_without_a_session():
    store(
        finished(client_key="ci"),
        finished(client_key="ci", session="key:ci/s"),
        finished(session="s"),
    )
    assert whole(key="ci").total == (440, pytest.approx(0.8))
    assert Scope(key="ci").measures().count() == 2
    assert (whole(key="ci", session="key:ci/s").runs, whole(key="ci", session="s").runs) == (1, 0)
    delete_runs(StoredRun.objects.all())
    assert not DailyTotal.objects.exists()


def test_deleted_runs_leave_the_figures():
    store(finished(scores=[0.1, 0.4], session="s"))
    before = whole().figures
    store(finished("doomed", scores=[0.3, 0.9], session="s\0"), passed_through(title="doomed"))
    delete_runs(StoredRun.objects.filter(title="doomed"))
    assert whole().figures == pytest.approx(before)
    delete_runs(StoredRun.objects.all())
    assert not DailyTotal.objects.exists()


def test_the_chart_stacks_each_days_tournaments(traffic):
    store(finished(created=days_ago(6)))
    scope = Scope("7")
    chart = chart_of(break_down(scope, PriceTable()).by_day, scope.first_day)
    assert [[part.runs for part in bar.segments] for bar in chart.bars] == [[0, 1, 0], [2, 2, 1]]
    assert chart.top == 6
    assert chart.bars[1].segments[-1].y == pytest.approx(100 / 6)
    assert chart.bars[1].x + chart.bar_width < 100


def test_a_long_history_has_several_days_to_a_bar():
    store(finished(created=days_ago(899)), finished(created=days_ago(891)), finished())
    chart = chart_of(break_down(Scope("all"), PriceTable()).by_day, None)
    assert (chart.days_to_a_bar, [bar.segments[1].runs for bar in chart.bars]) == (10, [2, 1])
