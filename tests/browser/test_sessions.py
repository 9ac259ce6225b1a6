import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, assert_accessible, assert_fits
from tests.core.attempts.samples import PATCH, TASK, atif, rated, rising
from tests.support.provider import Refusal, judge_by_quality
from tests.web.sessions.agent import TEST, Agent


@pytest.mark.parametrize("session", ["team/a?b#c&d=%20", "..", '<img src=x onerror="alert(1)">'])
def test_a_session_is_switched_off_and_back_to_inheriting(page, lav, session):
    def outcome():
        return lav.run(lav.chat(headers={"X-LAV-Session": session}))["outcome"]

    assert outcome() == "selected"
    page.goto(f"{lav.url}/sessions/")
    page.get_by_role("link", name=session, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Which is best?")
    page.get_by_role("main").get_by_role("link", name="Settings").click()
    for choice, expected in [("Off", "passthrough"), ("Inherit (On)", "selected")]:
        page.get_by_label("Enabled").select_option(label=choice)
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("Unsaved")).to_be_hidden()
        assert outcome() == expected


def test_a_session_follows_the_layers_beneath_it(page, lav):
    page.goto(f"{lav.url}/sessions/?id=later")
    row = page.locator(".card-field:has([name=repeats])")
    expect(row.locator(".pill")).to_have_text("Default")
    lav.set(repeats=5)
    expect(row.locator(".pill")).to_have_text("From global settings")
    expect(row.get_by_role("textbox")).to_have_attribute("placeholder", "5")
    lav.http.put("/api/sessions/later", json={"repeats": 1}).raise_for_status()
    expect(row.locator(".pill")).to_have_text("Overridden")
    expect(row.get_by_role("textbox")).to_have_value("1")


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark", "viewport": PHONE}])
def test_the_pages_are_accessible_and_fit(new_page, lav, options):
    session = "s" * 200
    lav.chat(headers={"X-LAV-Session": session})
    lav.http.put(f"/api/sessions/{session}", json={"enabled": False, "seed": 1})
    page = new_page(**options)
    for query in ("", f"?id={session}", "?q=nothing-like-it"):
        page.goto(f"{lav.url}/sessions/{query}")
        assert_accessible(page)
        assert_fits(page)


def test_a_session_is_followed_live_and_scored_once_by_a_double_click(page, lav, provider):
    agent = Agent(lav, provider)
    page.goto(lav.url + agent.page)
    agent.step(TEST, result="<img src=x> 3 passed")
    expect(page.get_by_role("heading", level=1)).to_have_text(TASK)
    agent.work()
    expect(page.locator("#step-1")).to_contain_text("<img src=x> 3 passed")
    expect(page.locator("#step-5")).to_be_visible()
    provider.reset()
    provider.candidates = [Refusal(402, "No credit left.")]
    page.get_by_role("button", name="Score this session").click()
    expect(page.get_by_text("No credit left.")).to_be_visible()
    provider.reset()
    provider.candidates = rising
    page.get_by_role("button", name="Score this session").dblclick()
    expect(page.get_by_role("img", name="Progress is 0.56 at step 5")).to_be_visible()
    assert len(provider.calls) == 1
    assert_accessible(page)


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark", "viewport": PHONE}])
def test_attempts_are_shown_side_by_side_as_text(new_page, lav, options):
    steps = [
        (f"make <img src=x> {'target ' * 40}{n}", "<script>alert(1)</script>") for n in range(4)
    ]
    run = lav.http.post("/api/select", json={"attempts": [*map(atif, steps), PATCH]}).json()["run"]
    page = new_page(**options)
    page.goto(f"{lav.url}/runs/{run}/")
    page.locator("#candidate-1 summary").click()
    expect(page.locator("#candidate-1 .observed")).to_have_text("<script>alert(1)</script>")
    expect(page.locator("#candidate-5 .patch")).to_contain_text("+gross")
    assert_accessible(page)
    assert_fits(page)


def test_attempts_are_shown_live_until_they_are_ranked(page, lav, provider):
    hold = threading.Event()
    provider.verifier = lambda call: replace(judge_by_quality(call), hold=hold)
    page.goto(lav.url)
    with ThreadPoolExecutor() as pool:
        ranking = pool.submit(
            lav.http.post, "/api/select", json={"attempts": [rated(4), rated(17)]}
        )
        try:
            expect(page.locator("[data-outcome=running] .attempt")).to_have_count(2)
        finally:
            hold.set()
    run = ranking.result().json()["run"]
    expect(page.locator(f"[data-run='{run}'] .attempt.winner .seat")).to_have_text("2")
