import subprocess
import sys

import pytest

from verifier.core.runs.cost import cost_of, known_cost, unpriced_models
from verifier.core.runs.run import new_record
from verifier.core.settings.prices import PriceTable
from verifier.core.wire.reply import Usage

URLS = {
    "openai": "https://api.openai.com/v1",
    "router": "https://openrouter.ai/api/v1",
    "groq": "https://api.groq.com/openai/v1",
    "proxy": "http://localhost:4000/v1",
}
LISTED = PriceTable({}, URLS)


@pytest.mark.parametrize(
    ("model", "route"),
    [
        ("gpt-4o-mini", "openai"),
        ("gpt-4o-mini-2024-07-18", "proxy"),
        ("gpt-4o-mini", "deleted"),
        ("openai/gpt-4o-mini", "proxy"),
        ("openai/gpt-4o-mini", "router"),
        ("gpt-4o-mini@openai", "groq"),
    ],
)
def test_a_known_model_has_its_list_price(model, route):
    price = LISTED.of(model, route)
    assert (price["input"], price["output"]) == (0.15, 0.6)


def test_a_tiered_price_is_its_base_rate_with_both_cache_rates():
    price = LISTED.of("claude-sonnet-4-5", "proxy")
    assert price == {"input": 3, "output": 15, "cached": 0.3, "cache_write": 3.75}


@pytest.mark.parametrize(
    ("model", "route"),
    [("mine", "openai"), ("gpt-4o-mini", "groq"), ("deepseek-r1:7b", "proxy"), ("", "proxy")],
)
def test_no_price_is_guessed(model, route):
    assert LISTED.of(model, route) is None


@pytest.mark.parametrize("name", ["gpt-4o-mini", "gpt-4o-mini@openai"])
def test_the_users_own_price_comes_first(name):
    free = {"input": 0, "output": 0}
    assert PriceTable({name: free}, URLS).of("gpt-4o-mini", "openai") == free


def test_a_budget_counts_the_priced_part_of_a_run_that_has_no_whole_cost():
    record = new_record("api", route="openai", model="gpt-4o-mini", verifier_model="mine")
    record.answer_usage = record.verifier_usage = Usage(input=1_000_000, output=1_000_000)
    assert cost_of(record, LISTED) is None
    assert known_cost(record, LISTED) == pytest.approx(0.75)
    assert unpriced_models(record, LISTED) == {"mine"}


def test_the_table_is_loaded_only_when_a_price_is_asked_for():
    code = "import sys, verifier.core.runs.cost; sys.exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
