import re
from dataclasses import replace

import pytest

from tests.storage.history.records import finished
from tests.support.provider import Answer
from verifier.core.routes.route import Route, Target
from verifier.core.settings.groups import Settings
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.reply import Usage
from verifier.storage.measures.bills import Bill, bills_in
from verifier.storage.measures.measuring import figures_of
from verifier.web.settings.forecast import Forecast
from verifier.web.settings.levels import LEVELS

PRICE = {"input": 1, "output": 10, "cached": 0}
PRICES = PriceTable({"gen": PRICE, "judge": PRICE, "free": {"input": 0, "output": 0}})


def bill(handling, effect, role, *usage):
    model = "judge" if role == "verifier" else "gen"
    return Bill(handling, effect, role, "upstream", model, Usage(*usage))


#: At N = 3. A first answer costs 2,000, a cached sibling 1,000, and a run's verdicts 3,000.
AGENT = [
    bill("judged", "", "first", 1000, 100),
    bill("judged", "run", "first", 1000, 100),
    bill("judged", "", "extra", 4000, 400, 4000),
    bill("judged", "", "verifier", 4000, 200),
    bill("skipped", "read", "first", 1000, 100),
    bill("never", "", "first", 1000, 100),
]


def multiples(forecast):
    return [forecast.multiple(Settings().overridden(level.values)) for level in LEVELS]


def test_the_settings_that_were_used_give_what_was_paid():
    paid = sum(each.cost(PRICES) for each in AGENT)
    assert Forecast(AGENT, 4, PRICES).multiple(Settings()) == pytest.approx(paid / 0.008)


def test_each_level_pays_for_the_steps_that_it_judges():
    added = [0, 0.1 * 3 * 5000, 1 * 3000, 2 * 5000, 3 * 9000]
    assert multiples(Forecast(AGENT, 4, PRICES)) == pytest.approx([1 + a / 8000 for a in added])


def test_verdicts_on_supplied_answers_change_nothing():
    record = finished(model="", verifier_usage=Usage(9000, 900))
    record.candidates[0].usage = record.candidates[1].usage = Usage()
    mixed = Forecast([*AGENT, *bills_in(figures_of(record))], 5, PRICES)
    assert multiples(mixed) == multiples(Forecast(AGENT, 4, PRICES))


def test_verdicts_are_priced_at_the_drafted_verifier():
    forecast = Forecast(AGENT, 4, PRICES, Target(Route(name="upstream"), "free"))
    assert forecast.multiple(Settings()) == pytest.approx(1 + 4000 / 8000)


def test_without_every_price_it_counts_tokens():
    forecast = Forecast(AGENT, 4, PriceTable({"gen": PRICE}))
    assert not forecast.in_dollars
    assert forecast.multiple(Settings()) == pytest.approx(13_000 / 4400)


def test_traffic_that_only_passed_through_gives_a_rough_guess():
    forecast = Forecast([bill("passed", "", "first", 10_000, 1000)], 10, PRICES)
    off, shadow, light, balanced, thorough = multiples(forecast)
    assert not forecast.is_measured
    assert 1 == off < shadow < light < balanced < thorough
    assert forecast.multiple(replace(Settings(), verifier_context_tokens=256)) < balanced


def test_no_traffic_gives_no_figure():
    assert multiples(Forecast([], 0, PRICES)) == [None] * 5


def test_the_card_forecasts_what_another_level_then_costs(start_lav, provider):
    lav = start_lav()
    lav.set(prices={"gen": {"input": 1, "output": 5}}, sampling="always", schedule="full")
    tools = [{"type": "function", "function": {"name": name}} for name in ("Read", "Write")]

    def traffic():
        runs = []
        for tool in ("Read", "Write"):
            provider.candidates = [Answer(tool_calls=[(tool, {"path": n})]) for n in "abc"]
            runs.append(lav.run(lav.chat(tools=tools)))
        return runs

    direct = len(traffic()) * (100 * 1 + 20 * 5) / 1e6
    page = lav.http.get("/settings/").text
    shown = float(re.search(r'value="balanced".*?([\d.]+)×', page, re.DOTALL)[1])
    lav.set(sampling="auto")
    assert shown == pytest.approx(sum(run["cost"] for run in traffic()) / direct, rel=0.15)
