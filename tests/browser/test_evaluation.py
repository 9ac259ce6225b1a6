import csv
import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, assert_accessible, assert_fits
from tests.evaluation.sets import WORKED, jsonl, pairs, row
from tests.support.provider import Answer, Hang, Refusal, judge_by_quality
from tests.support.waiting import until

MARKUP = '<img src=x onerror="alert(1)"><b id="injected">'


def upload(page, lav, data, name="rows.jsonl", verifiers=()):
    page.goto(lav.url + "/eval/")
    page.get_by_label("File", exact=True).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": data}
    )
    expect(page.locator("#columns")).to_be_visible()
    for place, verifier in enumerate(verifiers):
        if place:
            page.get_by_role("button", name="Add a verifier").click()
        page.get_by_label("Verifier", exact=True).nth(place).fill(verifier)


def start(page, state="Done"):
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#state")).to_have_text(state)


def test_comparing_verifiers_and_applying_the_best(page, lav, provider):
    provider.verifier = lambda call: (
        judge_by_quality(call)
        if call.body["model"] == "sharp"
        else "<score_A>18</score_A><score_B>3</score_B>"
    )
    upload(page, lav, jsonl(pairs(30)), verifiers=["biased", "sharp"])
    page.locator("[name=criteria]:checked").uncheck()
    page.get_by_label("maths").check()
    expect(page.locator("#combinations")).to_have_text("2")
    start(page)
    expect(page.locator("#pass-at-1")).to_have_text("50.0%")
    expect(page.locator("#selected")).to_have_text("100.0%")
    expect(page.locator("#conclusion")).to_contain_text("beats a single answer: +50.0 points")
    points = page.locator(".eval-plot").first.locator("circle").all()
    biased, sharp = (point.bounding_box() for point in points)
    assert sharp["y"] < biased["y"]

    best = page.locator("#comparison tr", has_text="Best")
    page.once("dialog", lambda dialog: dialog.accept())
    best.get_by_role("button", name="Apply").click()
    expect(best).to_contain_text("In use")
    config = lav.status()["config"]
    assert (config["verifierModel"], config["criteria"]) == ("sharp", "maths")

    page.get_by_role("link", name="Next").click()
    expect(page.locator("#rows tbody tr")).to_have_count(5)
    page.get_by_role("link", name="Results differ").click()
    page.locator("#rows tbody tr").first.get_by_role("link", name="Wrong").click()
    expect(page).to_have_url(re.compile(r"/runs/\w+/$"))
    expect(page.locator("main")).to_contain_text("nay quality=12")


def test_progress_is_live_and_it_stops_and_resumes(page, lav, provider):
    gate = threading.Event()

    def verifier(call):
        if "Question 1" in call.prompt:
            return Answer(judge_by_quality(call).text, hold=gate)
        return Hang() if "Question 2" in call.prompt else judge_by_quality(call)

    provider.verifier = verifier
    upload(page, lav, jsonl(pairs(3)), verifiers=["slow"])
    start(page, "Running")
    expect(page.locator("#progress")).to_contain_text("1 of 3 rows")
    page.locator("#stop").focus()
    gate.set()
    expect(page.locator("#progress")).to_contain_text("2 of 3 rows")
    expect(page.locator("#stop")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#state")).to_have_text("Stopped")
    until(lambda: not provider.open_calls)

    provider.reset()
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#state")).to_have_text("Done")
    expect(page.locator("#rows tbody tr")).to_have_count(3)
    assert all("Question 2" in call.prompt for call in provider.calls)


def test_a_refusal_keeps_the_form_as_it_was_filled(page, lav):
    page.expect_errors("400")
    upload(page, lav, "prompt,answer\nCafé?,oui".encode("cp1252"), verifiers=["kept"])
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#problems")).to_contain_text("not UTF-8")
    expect(page.get_by_label("Verifier", exact=True)).to_have_value("kept")


def test_columns_are_shown_first_and_can_be_changed(page, lav, provider):
    upload(page, lav, b"Story so far,Question,Answer\nTom has 3.,How many?,3\n,,4", "rows.csv")
    expect(page.get_by_label("Story so far").locator(":checked")).to_have_text("Unused")
    expect(page.locator("#columns")).to_contain_text("Row 3: “prompt” is empty.")
    page.get_by_label("Story so far").select_option(label="Prompt, or a part of it")
    assert_accessible(page)
    assert provider.candidate_calls == []
    start(page)
    assert all("Tom has 3.\n\nHow many?" in call.prompt for call in provider.candidate_calls)
    expect(page.locator("#against-n circle")).to_have_count(6)


def test_the_example_file_runs(page, lav):
    page.goto(lav.url + "/eval/")
    link = page.get_by_role("link", name="Example file").get_attribute("href")
    upload(page, lav, lav.http.get(link).content, "evaluation.csv")
    start(page)
    expect(page.locator("#pass-at-1")).to_have_text("37.5%")
    expect(page.locator("#bad-rows")).to_have_count(0)


def test_an_evaluation_from_the_command_is_listed_and_can_be_deleted(page, lav, tmp_path):
    (tmp_path / "from-a-shell.jsonl").write_bytes(jsonl(WORKED))
    report = json.loads(lav.command("eval", tmp_path / "from-a-shell.jsonl", "--json").stdout)
    page.goto(lav.url + "/eval/")
    page.get_by_role("link", name="from-a-shell.jsonl").click()
    expect(page.locator("#selected")).to_have_text("50.0%")
    del report["spent"]
    assert lav.http.get(page.locator("#json").get_attribute("href")).json() == report

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page).to_have_url(lav.url + "/eval/")
    expect(page.get_by_role("link", name="from-a-shell.jsonl")).to_have_count(0)
    assert lav.http.get(f"/api/runs/{report['results'][0]['runs'][0]}").status_code == 404


def test_deleting_a_running_evaluation_ends_its_calls_and_leaves_no_run(new_page, lav, provider):
    provider.verifier = Hang()
    page, watcher = new_page(), new_page()
    upload(page, lav, jsonl(pairs(9)), verifiers=["doomed"])
    start(page, "Running")
    watcher.goto(page.url)
    batch = page.url.split("/")[-2]
    until(lambda: provider.open_calls)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page).to_have_url(lav.url + "/eval/")
    until(lambda: not provider.open_calls)
    assert lav.http.get("/api/runs", params={"batch": batch}).json()["runs"] == []
    expect(watcher.locator("#stop")).to_have_count(0)


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark"}, {"viewport": PHONE}])
def test_markup_stays_text_on_pages_that_are_accessible_and_fit(new_page, lav, provider, options):
    provider.candidates = Refusal(400, MARKUP)
    provider.verifier = lambda c: (
        Refusal(400, MARKUP) if "=1+1" in c.prompt else judge_by_quality(c)
    )
    rows = [
        row(MARKUP + "w" * 300, (MARKUP, 18, True), ("no", 3, False)) | {"id": MARKUP},
        row("=1+1", ("2", 18, True), ("3", 3, False)),
        {"prompt": "Generate", "answer": MARKUP},
        {"prompt": "Bad", "candidates": ["a", "b"], "correct": [MARKUP[-17:], 0]},
    ]
    page = new_page(**options)
    upload(page, lav, jsonl(rows), MARKUP + ".jsonl", [MARKUP, f"plain-{len(str(options))}"])
    page.get_by_label("Your own criteria").fill(MARKUP)
    start(page)
    expect(page.locator("#bad-rows")).to_contain_text("Line 4: “correct” holds “<b id=")
    expect(page.locator("#rows tbody th").first).to_contain_text(MARKUP)
    expect(page.locator("main")).to_contain_text("1 row had no verdict")
    expect(page.locator("main")).to_contain_text("1 row is left out")
    sheet = lav.http.get(page.locator("#csv").get_attribute("href")).content.decode("utf-8-sig")
    lines = list(csv.DictReader(sheet.splitlines()))
    assert [line["prompt"] for line in lines[4:]] == ["'=1+1"] * 4 + ["Generate", ""]
    assert (lines[0]["pick"], lines[0]["pick_is_right"], lines[-2]["outcome"]) == (
        "1",
        "1",
        "failed",
    )
    for url in (page.url, lav.url + "/eval/"):
        page.goto(url)
        expect(page.locator("#injected, main img")).to_have_count(0)
        assert_accessible(page)
        assert_fits(page)
