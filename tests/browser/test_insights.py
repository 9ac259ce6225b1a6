import json
import uuid
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, assert_accessible, assert_fits
from tests.browser.test_history import MARKUP
from tests.support.provider import Answer


@pytest.fixture
def session():
    return uuid.uuid4().hex


@pytest.fixture
def judge(lav, session):
    def judge(prompt, *qualities):
        candidates = [f"Reply {i} quality={quality}" for i, quality in enumerate(qualities)]
        body = {"prompt": prompt, "candidates": candidates, "session": session}
        return lav.http.post("/api/select", json=body).raise_for_status().json()["run"]

    return judge


def press_key_of(page, text):
    heading = page.locator(".line-up section", has_text=text).get_by_role("heading")
    page.keyboard.press(heading.inner_text()[-1].lower())


def test_without_traffic_the_pages_say_what_to_do(page, lav, session):
    page.goto(f"{lav.url}/insights/?session={session}")
    expect(page.get_by_role("heading", name="No tournaments to measure")).to_be_visible()
    assert_accessible(page)
    page.goto(f"{lav.url}/insights/review/?session={session}")
    expect(page.get_by_role("heading", name="Nothing is left to review")).to_be_visible()


def test_figures_follow_the_filters_and_lead_to_their_runs(page, lav, session, judge):
    judge("First wins", 18, 3)
    judge("Second wins", 3, 18)
    lav.chat("Passes", {"X-LAV-Session": session}, temperature=0)
    page.goto(lav.url + "/insights/")
    page.get_by_role("combobox", name="Session").select_option(session)
    expect(page.locator("#tournaments")).to_have_text("2")
    expect(page.locator("#differed")).to_have_text("50%")
    expect(page.locator("[data-check=flips]")).to_contain_text("0 of 2, in 2 runs.")
    page.reload()
    page.get_by_role("link", name="At temperature 0").click()
    expect(page.locator(".runs tbody tr")).to_have_count(1)


def test_reviewing_by_keyboard_feeds_agreement_and_the_eval_file(page, lav, session, judge):
    judge("Clear", 2, 19)
    judge("Closest", 10, 11)
    judge("Close", 10, 14)
    page.goto(f"{lav.url}/insights/?session={session}")
    page.get_by_role("link", name="Review runs").click()
    prompt = page.locator(".turn.user p")

    expect(prompt).to_have_text("Closest")
    page.wait_for_load_state()
    page.keyboard.press("s")
    expect(prompt).to_have_text("Close")
    page.keyboard.press("u")
    expect(prompt).to_have_text("Closest")
    press_key_of(page, "Reply 0")
    expect(prompt).to_have_text("Close")
    page.keyboard.press("t")
    expect(prompt).to_have_text("Clear")
    press_key_of(page, "Reply 1")
    page.get_by_role("link", name="See the results").click()

    expect(page.locator("#agreement-close")).to_contain_text("Agreed on 1 of 2")
    expect(page.locator("#agreement-close")).to_contain_text("1 tie is left out.")
    expect(page.locator("#agreement-page")).to_contain_text("No picks yet.")
    with page.expect_download() as download:
        page.get_by_role("link", name="Eval file").click()
    rows = map(json.loads, download.value.path().read_text().splitlines())
    assert {row["prompt"]: row["correct"] for row in rows} == {
        "Closest": [True, False],
        "Clear": [False, True],
    }


def test_a_double_click_answers_one_run(page, lav, session, judge):
    judge("First", 10, 11)
    judge("Second", 10, 14)
    page.goto(f"{lav.url}/insights/review/?session={session}")
    page.get_by_role("button", name="They are equally good").click()
    expect(page.locator(".turn.user p")).to_have_text("Second")
    page.get_by_role("button", name="They are equally good").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    expect(page.locator("[data-progress]")).to_have_text("Reviewed: 1")


def test_preference_pairs_are_those_of_the_runs_that_the_page_counts(page, lav, session, judge):
    judge("Counted", 3, 18)
    page.goto(f"{lav.url}/insights/?session={session}")
    link = page.get_by_role("link", name="Preference pairs")
    assert "kind=tournament" in link.get_attribute("href")
    with page.expect_download() as download:
        link.click()
    assert json.loads(download.value.path().read_text())["prompt"][0]["content"] == "Counted"


def test_earlier_turns_open_inside_the_review(page, lav, session):
    turns = [{"role": ("user", "assistant")[n % 2], "content": f"Turn {n}."} for n in range(9)]
    lav.chat(headers={"X-LAV-Session": session}, messages=turns)
    page.goto(f"{lav.url}/insights/review/?session={session}")
    page.get_by_role("button", name="earlier turns").click()
    expect(page.get_by_text("Turn 0.")).to_be_visible()
    page.keyboard.press("1")
    expect(page.get_by_text("Reviewed: 1").first).to_be_visible()


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark", "viewport": PHONE}])
def test_markup_stays_text_and_the_pages_are_accessible(new_page, lav, provider, options):
    name = MARKUP + uuid.uuid4().hex
    lav.set(numCandidates=16)
    provider.candidates = [
        Answer(f"{MARKUP} quality={n + 1}", tool_calls=[(MARKUP, {"text": MARKUP, "n": n})])
        for n in range(16)
    ]
    tools = [{"type": "function", "function": {"name": MARKUP}}]
    for _ in range(2):
        lav.chat(MARKUP, {"X-LAV-Session": name}, model=name, tools=tools)
    page = new_page(**options)
    page.goto(f"{lav.url}/insights/review/?session={quote(name)}")
    page.keyboard.press("p")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    for path in ("/insights/review/", "/insights/"):
        page.goto(f"{lav.url}{path}?session={quote(name)}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)
        assert_fits(page)
        assert_accessible(page)
