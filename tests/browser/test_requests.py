import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, go_back
from tests.support.provider import Answer, Refusal


def test_back_after_deleting_a_run_does_not_show_it(page, lav):
    lav.chat("Delete this secret")
    page.goto(f"{lav.url}/runs/")
    page.get_by_role("link", name="Delete this secret").click()
    page.expect_errors("404")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("History")
    go_back(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Page not found")
    go_back(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("History")
    expect(page.get_by_text("Delete this secret")).to_have_count(0)


@pytest.mark.parametrize("twice", ["double click", "two submits"])
def test_one_action_happens_once(page, lav, twice):
    run = lav.chat().headers["x-lav-run"]
    page.goto(f"{lav.url}/runs/{run}/")
    page.get_by_role("button", name="Re-judge").click()
    button = page.get_by_role("button", name="Judge again")
    if twice == "double click":
        button.dblclick()
    else:
        button.evaluate("button => { button.click(); button.click(); }")
    expect(page.get_by_role("heading", name="Both results")).to_be_visible()
    page.goto(f"{lav.url}/runs/{run}/")
    expect(page.locator("#rejudgements tbody tr")).to_have_count(1)


def test_the_second_click_of_a_double_click_does_not_act_on_the_new_page(page, lav):
    page.goto(f"{lav.url}/runs/{lav.chat().headers['x-lav-run']}/")
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    page.locator("#pick-button-0").click()
    expect(page.locator("#pick-button-0")).to_have_text("Your pick")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    assert len(posts) == 1


def test_a_verifier_that_writes_prose_has_a_cause_a_link_and_retry(page, lav, provider):
    provider.verifier = Answer("Both are lovely.")
    page.goto(f"{lav.url}/runs/{lav.chat().headers['x-lav-run']}/")
    problem = page.locator("main > .problem")
    expect(problem).to_contain_text("choose another verifier")
    expect(problem.get_by_role("link")).to_have_attribute("href", "/settings/#verifier")
    assert_accessible(page)

    provider.reset()
    problem.get_by_role("button", name="Retry").click()
    expect(page.locator("#sentence")).to_contain_text("won.")
    assert not provider.candidate_calls


def test_a_wrong_key_from_the_environment_names_its_variable(page, lav, provider):
    provider.candidates = Refusal(401, "Incorrect API key.")
    page.goto(lav.url)
    page.get_by_label("Your message").fill("Hello")
    page.keyboard.press("Enter")
    expect(page.locator("#thread .run > .problem")).to_contain_text("LAV_UPSTREAM_KEY")
    page.locator("#thread").get_by_role("link", name="Details").click()

    provider.reset()
    page.locator("main > .problem").get_by_role("button", name="Retry").click()
    expect(page.locator(".candidate.winner")).to_be_visible()


def test_a_preset_does_not_cost_the_criteria_that_were_typed(page, lav):
    page.goto(f"{lav.url}/runs/{lav.chat().headers['x-lav-run']}/")
    page.get_by_role("button", name="Re-judge").click()
    page.get_by_label("Criteria").fill("Shortest wins")
    for preset in ("code", "general"):
        page.get_by_role("button", name=preset, exact=True).click()
    page.get_by_role("button", name="Bring back my text").click()
    expect(page.get_by_label("Criteria")).to_have_value("Shortest wins")


def test_a_form_that_is_sent_before_the_scripts_have_loaded_waits_for_them(page, lav):
    held = []
    page.route("**/chat.js", lambda route: held.append(route))
    with page.expect_request("**/chat.js"):
        page.goto(lav.url, wait_until="commit")
    page.get_by_label("Your message").fill("In a hurry")
    page.get_by_role("button", name="Send").click()
    held[0].continue_()
    expect(page.locator("#thread .candidate.winner")).to_be_visible()
    assert page.url == f"{lav.url}/"
