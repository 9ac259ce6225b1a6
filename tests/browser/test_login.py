from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, go_back
from tests.lavsite.places import TOKEN


def test_a_visitor_logs_in_reaches_the_page_they_wanted_and_logs_out(start_lav, page):
    lav = start_lav(LAV_TOKEN=TOKEN)
    page.expect_errors("401")
    page.goto(f"{lav.url}/runs/")
    page.get_by_label("Token").fill("wrong")
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_text("This is not LAV's token.")).to_be_visible()
    assert_accessible(page)

    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{lav.url}/runs/")

    page.get_by_role("button", name="Log out").click()
    expect(page).to_have_url(f"{lav.url}/login/")


def test_back_after_logging_out_shows_only_the_login(start_lav, page):
    lav = start_lav(LAV_TOKEN=TOKEN)
    run = lav.chat("A private question").headers["x-lav-run"]
    page.goto(f"{lav.url}/runs/")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="A private question").click()
    page.get_by_role("link", name="Playground").click()
    page.get_by_label("Your message").fill("A private draft")
    page.get_by_role("link", name="Settings").first.click()
    page.get_by_role("button", name="Log out").click()
    expect(page).to_have_url(f"{lav.url}/login/")

    for wanted in ("/settings/", "/", f"/runs/{run}/", "/runs/"):
        go_back(page)
        expect(page).to_have_url(f"{lav.url}/login/?next={wanted}")
        expect(page.get_by_label("Token")).to_be_visible()
    assert "private" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_live_page_leaves_when_another_tab_logs_out(start_lav, page):
    lav = start_lav(LAV_TOKEN=TOKEN)
    page.expect_errors("401", "WebSocket")
    page.goto(lav.url)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your message")).to_be_visible()
    other = page.context.new_page()
    other.goto(f"{lav.url}/runs/")
    other.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_live_page_whose_login_has_ended_leads_to_the_login(start_lav, page):
    lav = start_lav(LAV_TOKEN=TOKEN)
    page.expect_errors("401", "WebSocket", "ERR_CONNECTION")
    page.goto(lav.url)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.get_by_label("Your message").fill("Half a thought")
    expect(page.locator("#models option").first).to_be_attached()  # or the stop cuts its request
    page.context.clear_cookies(name="lav_login")
    lav.stop()
    lav.start()
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your message")).to_have_value("Half a thought")
