import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, assert_accessible, assert_fits
from tests.lavsite.places import TOKEN


@pytest.fixture
def lav(start_lav):
    return start_lav(LAV_TOKEN=TOKEN)


def log_in(page):
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Log out")).to_be_visible()


def test_a_key_is_made_shown_once_limited_and_revoked(lav, page):
    page.expect_errors("400")
    page.goto(f"{lav.url}/settings/")
    log_in(page)
    expect(page.get_by_role("button", name="Client keys")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_role("button", name="Client keys").click()
    form = page.get_by_role("form", name="Make a key")
    form.get_by_label("Name").fill("Support Bot")
    form.get_by_role("button").click()
    expect(form.get_by_role("alert")).to_contain_text("lower-case letters")

    form.get_by_label("Name").fill("bot")
    form.get_by_role("button").dblclick()
    key = page.locator("#new-key pre").inner_text()
    expect(form.get_by_label("Name")).to_be_empty()
    expect(form.get_by_role("alert")).to_have_count(0)
    assert lav.chat("Asked by the bot", {"X-LAV-Token": key}, temperature=0).is_success
    lav.chat("Asked by the administrator")
    assert_accessible(page)
    page.set_viewport_size(PHONE)
    assert_fits(page)

    page.reload()
    expect(page.get_by_role("button", name="Client keys")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_role("button", name="Client keys").click()
    row = page.get_by_role("region", name="bot")
    expect(row).to_contain_text("120 tokens")
    assert key not in page.content()
    row.get_by_text("Daily budget").click()
    row.get_by_label("Tokens a day").fill("100")
    row.get_by_role("button", name="Save").click()
    expect(row).to_contain_text("Budget spent")

    page.once("dialog", lambda dialog: dialog.accept())
    row.get_by_role("button", name="Revoke").click()
    expect(row).to_contain_text("Revoked")
    assert lav.chat(headers={"X-LAV-Token": key}).status_code == 401
    row.get_by_role("link", name="History").click()
    expect(page.locator("[data-count]")).to_have_text("1 run")


def test_the_export_of_a_signed_out_tab_leads_to_the_login_and_back(lav, page):
    page.expect_errors("401", "404")
    lav.chat("Where do quokkas live?")
    page.goto(f"{lav.url}/runs/?q=quokkas")
    log_in(page)
    page.get_by_role("button", name="Export").click()
    page.context.clear_cookies(name="lav_login")
    page.get_by_role("link", name="CSV").click()
    log_in(page)
    expect(page).to_have_url(f"{lav.url}/runs/?q=quokkas")

    page.get_by_role("button", name="Export").click()
    page.get_by_role("link", name="Eval file").click()
    expect(page.get_by_role("alert")).to_contain_text("picked an answer in none")
