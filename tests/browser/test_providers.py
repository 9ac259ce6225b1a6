import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, assert_accessible, assert_fits
from tests.browser.test_cards import lose_the_reply
from tests.support.provider import BEST_ANSWER, Refusal

KEY = "sk-dummy-typed-key"


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def draft_route(page, lav, **fields):
    page.goto(f"{lav.url}/settings/#providers")
    button(page, "Add provider").click()
    dialog = page.get_by_role("dialog")
    for name, value in fields.items():
        dialog.locator(f"[name={name}]").fill(value)
    return dialog


def add_route(page, lav, **fields):
    button(draft_route(page, lav, **fields), "Save").click()
    row = page.get_by_role("region", name=fields["name"])
    expect(row).to_be_visible()
    return row


def test_from_first_start_to_a_verified_answer(page, start_lav, provider):
    lav = start_lav(LAV_UPSTREAM_URL="", LAV_UPSTREAM_KEY="", LAV_UPSTREAM_MODEL="")
    provider.key = KEY
    dialog = draft_route(page, lav, name="mine", url=provider.url, key=KEY)
    button(dialog, "Test").click()
    expect(dialog).to_contain_text("2 models are listed.")
    dialog.get_by_label("Default model").fill("other-model")
    expect(dialog.locator(".findings")).to_be_hidden()
    expect(dialog.locator("datalist option")).to_have_text(["model", "other-model"])
    button(dialog, "Test").click()
    expect(dialog).to_contain_text("other-model answered a test question.")
    assert_accessible(page)
    dialog.get_by_label("Default model").press("Enter")

    first = page.get_by_role("region", name="mine")
    expect(first.locator(".pill")).to_have_text("Default")
    expect(first).to_contain_text(f"{lav.url}/r/mine/v1")
    expect(page.get_by_text("Without a default provider")).to_be_hidden()
    assert KEY not in page.content()
    assert lav.chat().json()["choices"][0]["message"]["content"] == BEST_ANSWER

    second = add_route(page, lav, name="second", url=provider.url)
    button(second, "Make default").click()
    expect(second.locator(".pill")).to_have_text("Default")
    expect(first.locator(".pill")).to_have_count(0)


def test_a_preset_keeps_what_was_typed_but_no_key_follows_to_another_url(page, lav):
    dialog = draft_route(page, lav, key=KEY, model="mine")
    button(dialog, "DeepSeek").click()
    expect(dialog.get_by_label("Base URL")).to_have_value("https://api.deepseek.com")
    expect(dialog.get_by_label("API key")).to_have_value(KEY)
    page.once("dialog", lambda question: question.dismiss())
    button(dialog, "OpenAI").click()
    expect(dialog.get_by_label("API key")).to_have_value(KEY)
    page.once("dialog", lambda question: question.accept())
    button(dialog, "Ollama").click()
    expect(dialog.get_by_label("Name", exact=True)).to_have_value("ollama")
    expect(dialog.get_by_label("API key")).to_have_value("")
    expect(dialog.get_by_label("Default model")).to_have_value("mine")
    expect(dialog.get_by_label("Anthropic Messages URL")).to_have_value("")


def test_a_new_route_whose_reply_is_lost_turns_out_saved(page, lav, provider):
    dialog = draft_route(page, lav, name="mine", url=provider.url + "/", key=KEY)
    lose_the_reply(page, "**/settings/new-route/")
    button(dialog, "Save").click()
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.get_by_role("region", name="mine")).to_be_visible()


@pytest.mark.parametrize(("choice", "kept"), [("Keep mine", "sk-mine"), ("Use theirs", "sk-other")])
def test_a_key_saved_in_another_tab_is_not_overwritten_unseen(
    page, new_page, lav, provider, choice, kept
):
    button(add_route(page, lav, name="mine", url=provider.url, key=KEY), "Edit").click()
    dialog, other = page.get_by_role("dialog"), new_page()
    dialog.get_by_label("Default model").fill("model")
    other.goto(f"{lav.url}/settings/#provider-mine")
    button(other, "Edit").click()
    other.get_by_role("dialog").get_by_label("API key").fill("sk-other")
    with page.expect_response(lambda reply: "do=refresh" in (reply.request.post_data or "")):
        button(other.get_by_role("dialog"), "Save").click()
    dialog.get_by_label("API key").fill("sk-mine")
    expect(dialog.get_by_role("alert")).to_contain_text("The key was changed elsewhere")
    button(dialog, choice).click()
    button(dialog, "Save").click()
    expect(page.locator("dialog")).to_have_count(0)
    lav.chat(model="model@mine")
    assert provider.candidate_calls[-1].key == kept


def test_a_changed_url_asks_for_the_key_again(page, lav, provider):
    button(add_route(page, lav, name="mine", url=provider.url, key=KEY), "Edit").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("API key")).to_have_value("")
    dialog.get_by_label("Base URL").fill(provider.url + "/moved")
    expect(dialog).to_contain_text("Enter the key again")
    expect(button(dialog, "Save")).to_be_disabled()
    dialog.get_by_label("API key").fill(KEY)
    button(dialog, "Save").click()
    expect(page.get_by_role("region", name="mine")).to_contain_text("/v1/moved")
    expect(button(page, "Edit")).to_be_focused()


@pytest.mark.parametrize("action", ["Test", "Save"])
def test_a_route_back_to_lav_is_refused(page, lav, action):
    dialog = draft_route(page, lav, name="loop", url=f"{lav.url}/v1")
    button(dialog, action).click()
    expect(dialog).to_contain_text("leads back to LAV itself")
    expect(dialog.get_by_label("Base URL")).to_be_focused()


def test_escape_asks_before_dropping_a_draft(page, lav):
    dialog = draft_route(page, lav, name="half")
    page.once("dialog", lambda question: question.dismiss())
    page.keyboard.press("Escape")
    expect(dialog.get_by_label("Name", exact=True)).to_have_value("half")
    button(dialog, "Discard").click()
    expect(page.locator("dialog")).to_have_count(0)


def test_a_route_in_use_is_not_deleted(page, lav, provider):
    page.expect_errors("400")
    page.on("dialog", lambda question: question.accept())
    row = add_route(page, lav, name="mine", url=provider.url)
    lav.set(verifierProvider="mine")
    button(row, "Delete").click()
    expect(page.locator("#toast")).to_contain_text("Verifier provider (global settings)")
    lav.set(verifierProvider=None)
    button(row, "Delete").click()
    expect(row).to_have_count(0)
    expect(page.locator("[name=verifierProvider] option[value=mine]")).to_have_count(0)


def test_another_tab_sees_a_new_route(page, new_page, lav, provider):
    page.goto(f"{lav.url}/settings/#providers")
    add_route(new_page(), lav, name="mine", url=provider.url, model="model")
    row = page.get_by_role("region", name="mine")
    button(row, "Test").click()
    expect(row).to_contain_text("model answered a test question.")


def test_model_lists_take_in_a_new_route(page, new_page, lav, provider):
    page.goto(f"{lav.url}/settings/#verifier")
    page.get_by_text("All settings").click()
    page.locator("[name=verifierModel]").focus()
    options = page.locator(".card-field:has([name=verifierModel]) option")
    expect(options).to_contain_text(["model@upstream"])
    add_route(new_page(), lav, name="mine", url=provider.url)
    expect(options).to_contain_text(["model@mine"])


def test_a_providers_words_stay_text(new_page, lav, provider):
    page = new_page(viewport=PHONE, color_scheme="dark")
    provider.candidates = [Refusal(400, "<img src=x onerror=alert(1)>" + "x" * 120)]
    dialog = draft_route(page, lav, name="mine", url=provider.url, model="<i>m</i>")
    button(dialog, "Test").click()
    expect(dialog).to_contain_text("<img src=x onerror=alert(1)>")
    expect(dialog).to_contain_text("“<i>m</i>” is not on")
    assert_accessible(page)
    button(dialog, "Save").click()
    expect(page.get_by_role("region", name="mine")).to_contain_text("<i>m</i>")
    assert_fits(page)
