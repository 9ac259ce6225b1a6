import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible


@pytest.mark.parametrize(("scoring", "legend"), [("scores", "words"), ("choice", "one letter")])
def test_a_groups_differences_are_marked_as_implied(page, lav, provider, scoring, legend):
    lav.set(schedule="group", scoring=scoring, numCandidates=4)
    provider.candidates = [f"Answer {n}. quality={q}" for n, q in enumerate((13, 4, 12, 3))]
    page.goto(f"{lav.url}/runs/{lav.chat().headers['x-lav-run']}/")

    expect(page.locator(".legend")).to_contain_text(legend)
    expect(page.locator(".cell.scored:not(.implied) .mark.pivot").first).to_be_visible()
    assert_accessible(page)
    page.locator(".cell.implied a").first.click()
    expect(page.get_by_role("dialog").locator(".reward")).to_have_count(4)


def test_answers_that_were_scored_alone_make_one_row(page, lav, provider):
    lav.set(schedule="pointwise", scoring="choice")
    provider.candidates = ["quality=7\nIt is 5.", "quality=7\nSo 5.", "quality=14\nIt is 6."]
    page.goto(f"{lav.url}/runs/{lav.chat().headers['x-lav-run']}/")

    cells = page.locator(".pair-grid tbody tr .cell")
    expect(cells).to_have_count(3)
    assert sorted(text.strip() for text in cells.all_inner_texts()) == ["0.33", "0.33", "0.67"]
    expect(page.locator(".standings")).to_contain_text("arrive at the same result")
    assert_accessible(page)
    cells.nth(1).locator("a").click()
    expect(page.get_by_role("dialog", name="Candidate 2")).to_contain_text("probability of Yes")
