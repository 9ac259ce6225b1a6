import pytest

from verifier.core.errors import InvalidRequest
from verifier.core.settings import groups
from verifier.core.settings.declaration import clean_changes, load_values

PRICE = {"input": 1, "output": 2}


@pytest.mark.parametrize("editor", ["agent", "session"])
def test_only_the_owner_says_where_answers_are_sent(editor):
    change = {"checkUrl": "https://checks.example/run"}
    assert clean_changes(change, "owner") == change
    with pytest.raises(InvalidRequest):
        clean_changes(change, editor)


@pytest.mark.parametrize(
    "url", ["checks.example", "file:///x", "http://", "http://a:b@c/", "http://c:x/", "http://[", 1]
)
def test_a_check_url_must_be_http_without_a_password(url):
    with pytest.raises(InvalidRequest):
        clean_changes({"checkUrl": url}, "owner")


def test_named_criteria_become_a_line_each():
    named = {"Correct": "The tests pass.", "简洁": " No padding. "}
    cleaned = clean_changes({"criteria": named}, "session")
    assert cleaned == {"criteria": "Correct: The tests pass.\n简洁: No padding."}


@pytest.mark.parametrize("named", [{}, {"Correct": ""}, {"Correct": 1}, {"Long": "x" * 8000}])
def test_named_criteria_need_text_within_the_limit(named):
    with pytest.raises(InvalidRequest):
        clean_changes({"criteria": named}, "owner")


@pytest.mark.parametrize("prices", [{f"m{n}": PRICE for n in range(1001)}, {"m" * 201: PRICE}])
def test_prices_past_a_limit_are_refused_but_still_load(prices):
    with pytest.raises(InvalidRequest, match="at most"):
        clean_changes({"prices": prices}, "owner")
    assert groups.CostSettings.resolve(load_values({"prices": prices, "gone": 1})).prices == prices
