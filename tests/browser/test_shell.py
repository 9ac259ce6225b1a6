from playwright.sync_api import expect

from tests.browser.checks import assert_accessible

LIGHT, DARK = "rgb(248, 248, 250)", "rgb(17, 18, 20)"


def test_the_theme_follows_the_system_until_one_is_chosen(new_page, lav):
    page = new_page(color_scheme="dark")
    page.goto(f"{lav.url}/sessions/")
    expect(page.locator("body")).to_have_css("background-color", DARK)
    page.get_by_role("button", name="Light theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", LIGHT)
    expect(page.get_by_role("button", name="Light theme")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("button", name="System theme").click()
    expect(page.locator("body")).to_have_css("background-color", DARK)


def test_switching_language_stays_on_the_page(page, lav):
    page.goto(f"{lav.url}/sessions/?q=a")
    page.get_by_role("button", name="简体中文").click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-hans")
    expect(page).to_have_url(f"{lav.url}/sessions/?q=a")
    page.get_by_role("button", name="English").click()
    expect(page.locator("html")).to_have_attribute("lang", "en")


def test_times_show_in_the_browsers_zone(new_page, lav):
    lav.chat(headers={"X-LAV-Session": "timed"})
    page = new_page(timezone_id="Asia/Shanghai")
    page.goto(f"{lav.url}/sessions/?id=timed")
    assert page.locator("time").get_attribute("title").endswith("GMT+8")


def test_a_copy_button_copies(new_page, lav):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{lav.url}/settings/#providers")
    page.get_by_role("region", name="upstream").get_by_role("button", name="Copy").click()
    expect(page.locator("#announcer")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{lav.url}/r/upstream/v1"


def test_with_a_token_cards_work_between_login_and_logout(page, start_lav):
    lav = start_lav(LAV_TOKEN="dummy-token-for-the-browser")
    page.expect_errors("401")
    page.goto(f"{lav.url}/settings/")
    page.locator("[type=password]").fill("dummy-token-for-the-browser")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Providers").click()
    page.get_by_role("button", name="Add provider").click()
    page.get_by_role("dialog").get_by_label("Name", exact=True).fill("loop")
    page.get_by_label("Base URL").fill(f"{lav.url}/r/upstream/v1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("leads back to LAV itself")
    page.get_by_role("dialog").get_by_role("button", name="Discard").click()
    page.get_by_role("button", name="Log out").click()
    expect(page.locator("[type=password]")).to_be_visible()


def test_a_missing_page_leads_back(page, lav):
    page.expect_errors("404")
    assert page.goto(f"{lav.url}/nowhere/").status == 404
    expect(page.get_by_role("heading")).to_have_text("Page not found")
    assert_accessible(page)
