"""The dollar budgets. Each tournament here costs more than a dollar."""

import pytest

from tests.support.waiting import until

PRICES = {"gen": {"input": 10_000, "output": 10_000}}
SPENT = "passthrough; reason=budget_spent"


@pytest.fixture
def lav(start_lav):
    return start_lav()  # the shared server has other tests' spend


def outcome(lav, session="", **body):
    return lav.chat(headers={"X-LAV-Session": session}, **body).headers["x-lav-outcome"]


def test_past_the_daily_budget_requests_pass_through_even_after_deleting_runs(lav):
    lav.set(prices=PRICES, dailyDollarBudget=1)
    run = lav.run(lav.chat())
    lav.http.delete(f"/api/runs/{run['id']}").raise_for_status()
    budget = lav.status()["budget"]
    assert budget["spent"] and budget["dollarsToday"] == pytest.approx(run["cost"])
    until(lambda: outcome(lav) == SPENT)
    lav.set(dailyDollarBudget=None)
    assert outcome(lav) == "selected"


def test_a_sessions_budget_stops_only_that_sessions_tournaments(lav):
    lav.set(prices=PRICES, sessionDollarBudget=1)
    assert outcome(lav, "costly") == "selected"
    until(lambda: outcome(lav, "costly") == SPENT)
    assert outcome(lav, "other") == outcome(lav) == "selected"


def test_a_model_that_a_dollar_budget_cannot_count_is_reported_until_it_has_a_price(lav):
    lav.set(dailyDollarBudget=1000)
    lav.chat()
    (problem,) = until(lambda: lav.status()["problems"])
    assert "'gen' has no price" in problem
    lav.set(prices=PRICES)
    until(lambda: not lav.status()["problems"])
