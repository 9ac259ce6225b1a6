import threading

import pytest
from playwright.sync_api import expect

from tests.browser.checks import DESKTOP, PHONE, assert_accessible, assert_fits, go_back
from tests.support.provider import BEST_ANSWER, Answer, Hang, Refusal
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


def sent(provider):
    return [message["content"] for message in provider.candidate_calls[-1].body["messages"]]


def answered(page, turns):
    expect(page.locator("#thread .exchange.ended:not(.left-out)")).to_have_count(turns)


@pytest.mark.parametrize("ending", ["stopped", "refused"])
def test_a_turn_without_an_answer_is_marked_and_can_be_retried(page, lav, provider, ending):
    stopped = ending == "stopped"
    provider.candidates = Answer("Begun but", hold=threading.Event()) if stopped else Refusal(429)
    page.goto(lav.url)
    ask(page, "Write a poem")
    if stopped:
        page.locator("#thread").get_by_role("button", name="Stop").click()
    expect(page.get_by_text("the model will not see it")).to_be_visible()
    assert_accessible(page)

    provider.reset()
    page.get_by_label("Your message").fill("Make it shorter")
    page.locator("#thread").get_by_role("button", name="Retry").dblclick()
    answered(page, 1)
    page.get_by_role("button", name="Send").click()
    answered(page, 2)
    expect(page.locator(".said")).to_have_text(["Write a poem", "Make it shorter"])
    assert sent(provider) == ["Write a poem", BEST_ANSWER, "Make it shorter"]
    assert len(provider.candidate_calls) == 6


@pytest.mark.parametrize("reloaded", [False, True])
def test_a_deleted_turn_leaves_the_chat(page, lav, provider, reloaded):
    page.goto(lav.url)
    ask(page, "A secret")
    answered(page, 1)
    run = page.locator("#thread [data-run]").get_attribute("data-run")
    lav.http.delete(f"/api/runs/{run}").raise_for_status()
    if reloaded:
        page.reload()
    ask(page, "Something else")
    expect(page.locator(".said")).to_have_text(["Something else"])
    answered(page, 1)
    assert sent(provider) == ["Something else"]
    assert "A secret" not in page.content() + page.evaluate("JSON.stringify(sessionStorage)")


def test_a_reload_keeps_what_was_typed_and_chosen(page, lav):
    page.goto(lav.url)
    page.get_by_label("Your message").fill("Half a thought")
    expect(page.get_by_role("button", name="Why is the sky blue?")).to_be_hidden()
    page.get_by_role("combobox", name="Candidates").select_option("5")
    page.reload()
    expect(page.get_by_label("Your message")).to_have_value("Half a thought")
    expect(page.get_by_role("combobox", name="Candidates")).to_have_value("5")


def test_details_and_back_keeps_pasted_candidates_and_their_result(page, lav):
    page.goto(lav.url)
    page.get_by_role("tab", name="Paste candidates").click()
    form, result = page.locator("#paste-form"), page.locator("#paste-result")
    form.get_by_role("button", name="Add a candidate").click()
    form.get_by_label("Question").fill("Which?")
    for n in (1, 2, 3):
        form.get_by_label(f"Candidate {n}").fill(f"Answer quality={6 * n}")
    form.get_by_role("button", name="Pick the best").click()
    result.get_by_role("link", name="Details").click()
    expect(page.get_by_text("Candidate 3 won.")).to_be_visible()
    go_back(page)
    expect(result.locator(".candidate.winner")).to_be_visible()
    expect(form.get_by_label("Candidate 3")).to_have_value("Answer quality=18")


def test_a_card_shows_its_text_raw(page, lav, provider):
    provider.candidates = Answer("2*3*4 in __init__")
    page.goto(lav.url)
    ask(page, "Hello")
    answered(page, 1)
    winner = page.locator("#thread .winner")
    winner.get_by_role("button", name="Raw text").click()
    expect(winner.locator(".candidate-body")).to_have_text("2*3*4 in __init__", use_inner_text=True)


def test_an_open_cell_follows_its_verdict(page, lav, provider):
    hold = threading.Event()
    provider.verifier = Answer("Done. <score_A>9</score_A> <score_B>9</score_B>", hold=hold)
    page.goto(lav.url)
    ask(page, "Hello")
    page.locator("#thread .cell.running a").first.click()
    expect(page.locator("#pair")).to_contain_text("Running")
    hold.set()
    expect(page.locator("#pair")).to_contain_text("Done.")
    expect(page.locator("#pair")).not_to_contain_text("Running")


def test_a_provider_that_hangs_is_pointed_out(page, lav, provider):
    provider.candidates = Hang()
    page.clock.install()
    page.goto(lav.url)
    ask(page, "Hello")
    expect(page.locator("#thread .candidate.streaming")).to_have_count(3)
    page.clock.run_for(1_000)
    page.clock.fast_forward(30_000)
    expect(page.locator("#thread").get_by_role("link", name="Open the provider")).to_be_visible()
    page.locator("#thread").get_by_role("button", name="Stop").click()
    expect(page.locator("#thread").get_by_role("button", name="Retry")).to_be_visible()
