import threading

import pytest
from playwright.sync_api import expect

from tests.browser.checks import DESKTOP, PHONE, assert_accessible, assert_fits
from tests.support.provider import BEST_ANSWER, Answer, Refusal
from tests.support.waiting import until


def ask(page, text):
    expect(page.get_by_role("button", name="Send")).to_be_enabled()
    page.get_by_label("Your message").fill(text)
    page.keyboard.press("Enter")


def test_a_chat_goes_on_with_the_winner_even_after_a_reload(page, lav, provider):
    page.goto(lav.url)
    ask(page, "Capital of France?")
    expect(page.locator("#thread .winner .prose")).to_have_text(BEST_ANSWER)
    page.reload()
    expect(page.locator("#thread .winner .prose")).to_have_text(BEST_ANSWER)

    page.get_by_label("Model", exact=True).fill("other-model")
    ask(page, "And of Spain?")
    expect(page.locator("#thread .candidate.winner")).to_have_count(2)
    body = provider.candidate_calls[-1].body
    assert body["model"] == "other-model"
    said = [message["content"] for message in body["messages"]]
    assert said == ["Capital of France?", BEST_ANSWER, "And of Spain?"]
    expect(page.locator("#feed").get_by_text("And of Spain?")).to_have_count(0)

    page.get_by_role("button", name="New chat").click()
    ask(page, "Afresh")
    expect(page.locator("#thread .candidate.winner")).to_have_count(1)
    assert len(provider.candidate_calls[-1].body["messages"]) == 1


def test_stop_ends_every_call_and_keeps_what_was_written(page, lav, provider):
    provider.candidates = Answer("Begun but endless.", hold=threading.Event())
    page.goto(lav.url)
    ask(page, "Go on forever")
    expect(page.locator("#thread .tail")).to_have_text(["Begun"] * 3)
    page.locator("#thread").get_by_role("button", name="Stop").click()

    expect(page.locator("#thread .candidate.cancelled .prose")).to_have_text(["Begun"] * 3)
    expect(page.get_by_role("button", name="Send")).to_be_enabled()
    until(lambda: not provider.open_calls)


def test_a_providers_error_is_shown_and_the_chat_goes_on(page, lav, provider):
    provider.candidates = Refusal(401, "Incorrect API key.")
    page.goto(lav.url)
    ask(page, "Hello")
    expect(page.locator("#thread .run > .notice")).to_contain_text("Incorrect API key.")
    provider.reset()
    ask(page, "Hello again")
    expect(page.locator("#thread .winner .prose")).to_have_text(BEST_ANSWER)


def test_pasted_candidates_are_ranked(page, lav):
    page.expect_errors("400")
    page.goto(lav.url)
    page.get_by_role("tab", name="Paste candidates").click()
    form = page.locator("#paste-form")
    form.get_by_role("button", name="Add a candidate").click()
    form.get_by_label("Question").fill("Which?")
    for n, text in enumerate(["Poor quality=2", "Fair quality=9", " "], 1):
        form.get_by_label(f"Candidate {n}").fill(text)
    form.get_by_role("button", name="Pick the best").click()
    expect(form.get_by_role("alert")).to_have_text("Candidate 3 is empty.")

    form.get_by_label("Candidate 3").fill("Fine quality=19")
    form.get_by_role("button", name="Pick the best").click()
    expect(page.locator("#paste-result .candidate.winner")).to_contain_text("Fine")
    assert_accessible(page)


def test_the_small_model_is_called_what_it_is(page, lav):
    page.goto(lav.url)
    note = page.get_by_text("only shows how LAV works")
    expect(note).to_be_hidden()
    page.get_by_label("Model", exact=True).fill("local")
    expect(note.get_by_role("link", name="Add a provider")).to_be_visible()


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESKTOP), ("dark", PHONE)])
def test_the_page_is_accessible_and_fits(new_page, lav, scheme, viewport):
    page = new_page(color_scheme=scheme, viewport=viewport)
    page.goto(lav.url)
    ask(page, "W" * 300)
    expect(page.locator("#thread .candidate.winner")).to_be_visible()
    expect(page.get_by_role("button", name="Send")).to_be_enabled()
    assert_accessible(page)
    assert_fits(page)


def test_a_long_winner_is_shown_whole(page, lav, provider):
    long = "A paragraph.\n\n" * 40
    provider.candidates = [Answer(f"{long}The end. quality={quality}") for quality in (3, 18, 9)]
    page.goto(lav.url)
    ask(page, "At length, please")
    expect(page.locator("#thread .winner").get_by_role("button", expanded=True)).to_be_visible()
    body = page.locator("#thread .winner .candidate-body")
    assert body.evaluate("body => body.scrollHeight <= body.clientHeight")
