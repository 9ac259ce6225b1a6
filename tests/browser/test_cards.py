import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, assert_accessible, assert_fits
from tests.support.provider import Refusal

MARKUP = '"></textarea><img src=x onerror=alert(1)> <b>&amp;'


class Card:
    def __init__(self, page, name):
        self.form = page.locator(f"form#{name}")
        self.toggle = self.form.locator(".card-toggle")
        self.unsaved = self.form.get_by_text("Unsaved")
        self.save = self.form.locator("[type=submit]")
        self.discard = self.form.get_by_role("button", name="Discard")
        self.failure = self.form.locator(".card-failure")

    def __getitem__(self, key):
        return self.form.locator(f'[name="{key}"]')

    def row(self, key):
        return self.form.locator(f'.card-field:has([name="{key}"])')

    def saved(self):
        expect(self.unsaved).to_be_hidden()
        expect(self.save).to_have_text("Save")


def open_card(page, lav, name="verifier"):
    page.goto(f"{lav.url}/settings/#{name}")
    card = Card(page, name)
    card.form.locator("summary").click()
    return card


@pytest.fixture
def card(page, lav):
    return open_card(page, lav)


def settings(lav):
    return lav.http.get("/api/settings").json()


def test_a_card_starts_closed_and_keeps_its_draft_when_closed_again(page, lav):
    page.goto(f"{lav.url}/settings/")
    card = Card(page, "verifier")
    expect(card["numCandidates"]).to_be_hidden()
    card.toggle.click()
    card.form.locator("summary").click()
    expect(card.save).to_be_disabled()
    expect(card.discard).to_be_disabled()
    card["numCandidates"].fill("5")
    card.toggle.click()
    expect(card.toggle).to_have_attribute("aria-expanded", "false")
    expect(card.unsaved).to_be_visible()
    card.toggle.click()
    expect(card["numCandidates"]).to_have_value("5")
    assert settings(lav)["numCandidates"] == 3


def test_save_writes_every_draft_and_leaves_the_card_open(card, lav):
    card["numCandidates"].fill("5")
    card["enabled"].uncheck()
    card["schedule"].select_option("full")
    card.save.click()
    card.saved()
    saved = settings(lav)
    assert (saved["numCandidates"], saved["enabled"], saved["schedule"]) == (5, False, "full")
    expect(card.row("numCandidates")).to_contain_text("Overridden")
    expect(card.save).to_be_disabled()


def test_retyping_the_current_value_is_clean(card):
    card["repeats"].fill("4")
    expect(card.row("repeats")).to_contain_text("Overridden")
    card["repeats"].fill("2")
    expect(card.unsaved).to_be_hidden()
    expect(card.save).to_be_disabled()


def test_discard_drops_the_drafts(card):
    card["seed"].fill("x")
    card["enabled"].uncheck()
    card["scoring"].select_option("choice")
    card["criteria"].fill("Shorter is better.")
    card.discard.click()
    expect(card["seed"]).to_have_value("0")
    expect(card["enabled"]).to_be_checked()
    expect(card["scoring"]).to_have_value("auto")
    expect(card["criteria"]).to_have_value("auto")
    expect(card.unsaved).to_be_hidden()


def test_reset_is_staged_until_saved(page, lav):
    lav.set(repeats=4)
    card = open_card(page, lav)
    card.row("repeats").get_by_role("button", name="Reset to default").click()
    expect(card["repeats"]).to_have_value("2")
    expect(card["repeats"]).to_be_focused()
    expect(card.row("repeats")).not_to_contain_text("Overridden")
    assert settings(lav)["repeats"] == 4
    card.save.click()
    card.saved()
    assert settings(lav)["repeats"] == 2
    expect(card.row("repeats")).not_to_contain_text("Overridden")


def test_an_invalid_value_blocks_save_and_is_not_rewritten(page, card):
    card["numCandidates"].fill("99")
    expect(card["numCandidates"]).to_have_attribute("aria-invalid", "true")
    expect(card["numCandidates"]).to_have_accessible_description(
        "Must be a whole number from 0 to 16."
    )
    expect(card["numCandidates"]).to_have_value("99")
    expect(card.save).to_be_disabled()
    assert_accessible(page)


def test_the_card_locks_while_saving_and_keeps_drafts_on_failure(page, card, lav):
    page.expect_errors("ERR_FAILED", "htmx:")
    card["pivots"].fill("3")
    expect(card.row("pivots")).to_contain_text("Overridden")
    held = []
    page.route("**/settings/cards/*/", lambda route: held.append(route), times=1)
    page.route("**/settings/revision/", lambda route: route.abort())
    with page.expect_request("**/settings/cards/*/"):
        card.save.click()
    expect(card.save).to_have_text("Saving…")
    expect(card.discard).to_be_disabled()
    held[0].abort()
    expect(card.failure).to_contain_text("Checking whether it was saved")
    expect(page.locator("#toast")).to_contain_text("LAV did not answer")
    page.unroute_all()
    expect(card.failure).to_contain_text("Nothing was saved")
    expect(card["pivots"]).to_have_value("3")
    card.save.click()
    card.saved()
    expect(card.failure).to_be_empty()
    assert settings(lav)["pivots"] == 3


def lose_the_reply(page, pattern):
    """LAV gets the next save, and the page hears nothing."""

    def forward(route):
        if "do=save" not in route.request.post_data:
            return route.continue_()
        route.fetch()
        return route.abort()

    page.expect_errors("ERR_FAILED", "htmx:")
    page.route(pattern, forward)


def test_a_save_whose_reply_is_lost_turns_out_saved(page, card, lav):
    card["pivots"].fill("3")
    lose_the_reply(page, "**/settings/cards/*/")
    card.save.click()
    expect(page.locator("#announcer")).to_have_text("Saved")
    card.saved()
    expect(card.failure).to_be_empty()
    assert settings(lav)["pivots"] == 3


def test_a_level_is_staged_like_any_edit(page, lav):
    page.goto(f"{lav.url}/settings/#verifier")
    card = Card(page, "verifier")
    expect(card.form.get_by_role("radio", name="Balanced")).to_be_checked()
    card.form.get_by_role("radio", name="Thorough").check()
    expect(card.form).to_contain_text("5 candidates + up to")
    card.discard.click()
    expect(card.form.get_by_role("radio", name="Balanced")).to_be_checked()
    card.form.get_by_role("radio", name="Balanced").press("ArrowUp")
    expect(card.form).to_contain_text("2 candidates + up to")
    expect(card.form.get_by_role("radio", name="Light")).to_be_focused()
    assert settings(lav)["numCandidates"] == 3
    card.save.click()
    card.saved()
    assert (settings(lav)["numCandidates"], settings(lav)["sampling"]) == (2, "edits")


def test_a_doubtful_verifier_is_saved_only_when_confirmed(card, lav):
    card["verifierModel"].fill("big@2026")
    card.save.click()
    expect(card.form.get_by_role("alert")).to_contain_text("No route is named “2026”")
    assert settings(lav)["verifierModel"] == ""
    card.form.get_by_role("button", name="Save anyway").click()
    card.saved()
    assert settings(lav)["verifierModel"] == "big@2026"


def test_a_failing_verifier_shows_on_an_open_page_until_it_recovers(page, card, lav, provider):
    judge, provider.verifier = provider.verifier, Refusal(401, "Bad key")
    lav.chat()
    expect(page.locator("#troubles")).to_contain_text("LAV_UPSTREAM_KEY")
    assert_accessible(page)
    provider.verifier = judge
    lav.chat()
    expect(page.locator("#troubles")).to_be_empty()


def test_a_preset_asks_before_it_replaces_typed_criteria(page, card):
    card["criteria"].fill("My own words.")
    page.once("dialog", lambda question: question.dismiss())
    card.form.get_by_role("button", name="maths").click()
    expect(card["criteria"]).to_have_value("My own words.")
    page.once("dialog", lambda question: question.accept())
    card.form.get_by_role("button", name="code", exact=True).click()
    expect(card["criteria"]).to_have_value("code")


def test_a_late_answer_does_not_overwrite_newer_typing(page, card, lav):
    held = []
    page.route("**/settings/cards/*/", lambda route: held.append(route), times=1)
    with page.expect_request("**/settings/cards/*/"):
        card["seed"].fill("1")
    card["seed"].press_sequentially("23")
    card["seed"].press("Enter")
    held[0].continue_()
    card.saved()
    assert settings(lav)["seed"] == 123


def test_changes_made_elsewhere_update_untouched_fields(card, lav):
    card["seed"].fill("7")
    lav.set(numCandidates=6, enabled=False, schedule="full", criteria="code")
    expect(card["numCandidates"]).to_have_value("6")
    expect(card["enabled"]).not_to_be_checked()
    expect(card["schedule"]).to_have_value("full")
    expect(card["criteria"]).to_have_value("code")
    expect(card["seed"]).to_have_value("7")
    expect(card["seed"]).to_be_focused()


@pytest.mark.parametrize(("choice", "kept"), [("Keep mine", 5), ("Use theirs", 8)])
def test_a_conflict_is_shown_until_it_is_settled(page, new_page, card, lav, choice, kept):
    card["numCandidates"].fill("5")
    card["seed"].fill("1")
    other = open_card(new_page(), lav)
    other["numCandidates"].fill("8")
    other.save.click()
    expect(card.row("numCandidates").get_by_role("alert")).to_contain_text("It is now: 8")
    expect(card.save).to_be_disabled()
    assert_accessible(page)
    card.form.get_by_role("button", name=choice).click()
    card.save.click()
    card.saved()
    assert settings(lav)["numCandidates"] == kept


def test_the_keyboard_alone_edits_and_saves(page, start_lav):
    lav = start_lav()  # with no traffic, and so no link to the prices
    page.goto(f"{lav.url}/settings/")
    card = Card(page, "verifier")
    for key in ("Tab", "Enter", "Tab", "Enter", "Tab", "Tab", "Enter", "Tab", "Tab", "4", "Enter"):
        page.keyboard.press(key)
    expect(card.row("numCandidates")).to_contain_text("Overridden")
    card.saved()
    expect(card["numCandidates"]).to_be_focused()
    assert settings(lav)["numCandidates"] == 4


def test_a_dropdown_and_a_box_of_several_lines_save_from_the_keyboard(card, lav):
    card["schedule"].select_option("full")
    card["schedule"].press("Enter")
    card.saved()
    card["criteria"].fill("Be brief.")
    card["criteria"].press("Enter")
    card["criteria"].press_sequentially("Be kind.")
    card["criteria"].press("Control+Enter")
    card.saved()
    assert (settings(lav)["schedule"], settings(lav)["criteria"]) == ("full", "Be brief.\nBe kind.")


def test_leaving_warns_only_while_there_are_drafts(page, card, lav):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    card["seed"].fill("9")
    page.get_by_role("link", name="Sessions").click(no_wait_after=True)
    card.discard.click()
    expect(card.unsaved).to_be_hidden()
    page.get_by_role("link", name="Sessions").click()
    expect(page).to_have_url(f"{lav.url}/sessions/")
    assert asked == ["beforeunload"]


def test_the_cost_follows_the_draft(card):
    card["schedule"].select_option("full")
    expect(card.form).to_contain_text("3 candidates + up to 12 verifier calls")
    card["numCandidates"].fill("1")
    expect(card.form).to_contain_text("passes through")


def test_model_lists_follow_the_provider(card):
    card["verifierModel"].focus()
    options = card.row("verifierModel").locator("option")
    expect(options).to_have_text(
        ["gen@upstream", "model@upstream", "other-model@upstream", "local"]
    )
    card["verifierProvider"].select_option("upstream")
    expect(options).to_have_text(["gen", "model", "other-model"])
    picker = card.form.get_by_label("Add a model")
    picker.scroll_into_view_if_needed()
    picker.select_option("model@upstream")
    picker.select_option("local")
    expect(card["candidateModels"]).to_have_value("model@upstream, local")


def test_a_criteria_preset_can_be_picked_and_then_edited(card):
    card.form.get_by_role("button", name="maths").click()
    expect(card["criteria"]).to_have_value("maths")
    expect(card.row("criteria")).to_contain_text("the final answer is right")
    card.form.get_by_role("button", name="Edit this text").click()
    assert card["criteria"].input_value().startswith("First, the final answer is right")


def test_markup_stays_text(page, lav, provider):
    provider.models = [MARKUP]
    card = open_card(page, lav)
    card["verifierModel"].focus()
    expect(card.row("verifierModel").locator("option").nth(1)).to_have_text(f"{MARKUP}@upstream")
    card["verifierModel"].fill(MARKUP)
    card["criteria"].fill("mine")
    lav.set(criteria=MARKUP)
    expect(card.form.get_by_role("alert")).to_contain_text(MARKUP)
    card.form.get_by_role("button", name="Use theirs").click()
    card.save.click()
    card.saved()
    page.reload()
    expect(card["criteria"]).to_have_value(MARKUP)
    expect(card["verifierModel"]).to_have_value(MARKUP)
    expect(page.locator("main img")).to_have_count(0)


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark", "viewport": PHONE}])
def test_every_open_card_is_accessible_and_fits(new_page, lav, options):
    lav.set(repeats=3)
    page = new_page(**options)
    page.goto(f"{lav.url}/settings/")
    for toggle in page.locator(".card-toggle, .card summary").all():
        toggle.click()
    assert_accessible(page)
    assert_fits(page)
