import csv
import json
import re
import socket
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, assert_accessible, assert_fits
from tests.judge.scripted import BEST, CASE, MISREAD, PLAIN, REWRITE, judge
from tests.support.provider import Answer, Hang, Refusal
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def _scripted_judge(provider):
    provider.candidates = judge


def submit(page, lav, replies=CASE["candidates"], user=CASE["user"]):
    page.goto(f"{lav.url}/judge/")
    page.get_by_label("What the person said").fill(user)
    for number, text in enumerate(replies, 1):
        page.get_by_label(f"Reply C{number}").fill(text)
    page.get_by_role("button", name="Judge replies").click()


def choose(page, lav, text):
    page.goto(f"{lav.url}/judge/")
    page.get_by_role("tab", name="A file").click()
    file = {"name": "案例.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("File", exact=True).set_input_files(file)


def upload(page, lav, text):
    choose(page, lav, text)
    expect(page.locator(".file-columns")).to_be_visible()
    page.get_by_role("button", name="Judge file").click()


def reply(page, name):
    return page.locator(f'[data-reply="{name}"]').last


def test_rows_arrive_live_and_a_closed_gate_cuts_what_follows(page, lav, provider):
    release = threading.Event()
    provider.candidates = lambda c: Answer(judge(c), hold=release if BEST in c.prompt else None)
    submit(page, lav)
    expect(reply(page, "C1").locator(".cut")).to_have_count(2)
    expect(reply(page, "C1")).to_contain_text("Weakest: Perception.")
    expect(reply(page, "C3")).to_contain_text("Judging")
    release.set()
    expect(page.locator(".echo-reply.winner")).to_contain_text(BEST)
    expect(reply(page, "C1")).to_contain_text("−1.40")
    assert_accessible(page)
    page.reload()
    expect(page.locator(".echo-reply h3")).to_have_text(["C3", "C2", "C1"])
    expect(page.get_by_label("Reply C2")).to_have_value(PLAIN)


@pytest.mark.parametrize("keeps_content", [True, False])
def test_moving_tau_ranks_again_without_a_call(page, lav, provider, keeps_content):
    lav.set(storeContent=keeps_content)
    submit(page, lav)
    page.locator("[data-echo]").get_by_role("slider").fill("0.4")
    expect(page.locator(".echo-reply h3")).to_have_text(["C3", "C1", "C2"])
    expect(page.locator(".cut")).to_have_count(0)
    assert len(provider.candidate_calls) == 3


def test_redo_judges_a_rewrite_beside_the_old_reply_from_its_page_in_history(page, lav, provider):
    run_id = lav.http.post("/api/echo-judge", json=CASE).json()["run"]
    page.goto(f"{lav.url}/runs/{run_id}/")
    reply(page, "C1").get_by_role("button", name="Redo this stage").click()
    expect(page.locator(".echo-redo .winner")).to_contain_text(REWRITE)
    expect(page.locator(".echo-redo h3")).to_have_text(["C1v2", "C1"])
    rewriting, judging = provider.candidate_calls[3:]
    assert "perception, 2 of 5, to redo: Heard strain" in rewriting.prompt
    assert MISREAD not in judging.prompt


def test_a_rewrite_that_is_cut_short_fails_and_keeps_the_old_scores(page, lav, provider):
    submit(page, lav, [PLAIN])
    expect(page.get_by_text("nothing to compare")).to_be_visible()
    provider.candidates = Answer("You so", finish="length")
    page.get_by_role("button", name="Redo these stages").click()
    expect(reply(page, "C1v2")).to_contain_text("did not finish a new reply")
    expect(page.locator(".echo-redo")).to_contain_text("0.728")


def test_a_redo_that_cannot_start_says_why(page, lav):
    page.expect_errors("400")
    submit(page, lav, [PLAIN])
    page.locator("[data-echo] [name=provider]").evaluate("input => (input.value = 'gone')")
    page.get_by_role("button", name="Redo these stages").click()
    expect(page.locator("#toast")).to_contain_text("gone")


def test_a_failure_is_told_in_the_pages_language(new_page, lav):
    page = new_page(locale="zh-CN")
    page.goto(f"{lav.url}/judge/?example=zh")
    page.locator("[data-echo-form] .primary").click()
    expect(reply(page, "C1").locator(".text-bad")).to_contain_text(re.compile("[\u4e00-\u9fff]"))


def test_a_blank_field_is_marked_and_the_rest_is_kept(page, lav, provider):
    page.expect_errors("422")
    submit(page, lav, [PLAIN, "", BEST])
    expect(page.get_by_label("Reply C2")).to_have_accessible_description("Must not be blank.")
    expect(page.get_by_label("Reply C2")).to_be_focused()
    expect(page.get_by_label("Reply C3")).to_have_value(BEST)
    assert provider.candidate_calls == []


def test_the_first_use_of_the_embedded_model_shows_its_download(page, start_lav):
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        hub_url = f"http://127.0.0.1:{silent_hub.getsockname()[1]}"
        submit(
            page,
            start_lav(
                LAV_UPSTREAM_URL="", LAV_UPSTREAM_KEY="", LAV_UPSTREAM_MODEL="", LAV_HUB_URL=hub_url
            ),
        )
        expect(page.get_by_text("Downloading SmolLM3")).to_be_visible()
        expect(page.get_by_role("link", name="Add a provider")).to_be_visible()
        page.close()


def test_an_example_loads_into_the_form(page, lav):
    page.goto(f"{lav.url}/judge/")
    page.get_by_role("button", name="中文示例").click()
    expect(page.get_by_label("What the person said")).to_contain_text("声音发紧")


def test_markup_stays_text_and_a_failure_stands_apart_on_a_dark_phone(new_page, lav):
    page = new_page(viewport=PHONE, color_scheme="dark")
    markup = '"><img src=x></textarea>'
    submit(page, lav, [f"{markup} {MISREAD}", BEST, "x" * 200], user=markup)
    expect(page.locator(".echo-reply.winner")).to_contain_text(BEST)
    expect(reply(page, "C1")).to_contain_text(markup)
    expect(reply(page, "C3")).to_contain_text("Not ranked")
    expect(page.locator("main img")).to_have_count(0)
    assert_fits(page)
    assert_accessible(page)


def test_a_file_shows_progress_a_chart_and_rows_then_downloads_and_deletes(page, lav, provider):
    release = threading.Event()
    provider.candidates = lambda c: Answer(judge(c), hold=release if "Slow" in c.prompt else None)
    upload(page, lav, f"User;Reply 1;Reply 2\r\n=1+1;{MISREAD};{BEST}\r\n;a;b\r\nSlow;{PLAIN};\r\n")
    expect(page.get_by_text("1 of 2 rows")).to_be_visible()
    expect(page.get_by_text("Row 3: “user” is empty.")).to_be_visible()
    release.set()
    expect(page.locator(".echo-chart dd")).to_have_text(["2 (67%)", "2 (67%)", "1 (33%)"])
    expect(page.locator(".echo-rows td.num")).to_have_text(["0.930", "0.728"])
    expect(page.locator(".run-head .origin")).to_have_text("Dashboard")
    expect(page.locator(".run-head .pill")).to_have_text("Done")
    assert_accessible(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).click()
    sheet = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert [(row["line"], row["user"], row["candidate"], row["rank"]) for row in sheet] == [
        ("2", "'=1+1", "C1", "2"),
        ("2", "'=1+1", "C2", "1"),
        ("3", "", "", ""),
        ("4", "Slow", "C1", "1"),
    ]
    file_url = page.url
    rows = lav.http.get(f"{file_url}results.jsonl").text.splitlines()
    assert [json.loads(row)["winner"] for row in rows] == ["C2", None, "C1"]
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete results").click()
    expect(page).to_have_url(f"{lav.url}/judge/")
    assert lav.http.get(file_url).status_code == 404
    assert lav.http.get(f"/api/runs/{json.loads(rows[0])['run']}").status_code == 404


def test_stopping_a_file_ends_its_calls_and_resuming_judges_the_rest(page, lav, provider):
    provider.candidates = lambda call: judge(call) if "Early" in call.prompt else Hang()
    upload(page, lav, f"user,reply\nEarly,{PLAIN}\n" + f"Late,{PLAIN}\n" * 9)
    until(lambda: sum("Late" in call.prompt for call in provider.candidate_calls) == 4)
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("9 rows are left")).to_be_visible()
    until(lambda: not provider.open_calls)

    provider.reset()
    provider.candidates = judge
    page.get_by_role("button", name="Resume").dblclick()
    expect(page.locator(".run-head .pill")).to_have_text("Done")
    expect(page.get_by_text("10 of 10 rows")).to_be_visible()
    expect(page.locator(".echo-rows tbody tr")).to_have_count(10)
    assert len(provider.candidate_calls) == 9


def test_a_file_that_cannot_be_read_says_why(page, lav):
    page.expect_errors("400")
    upload(page, lav, "name,age\nx,3\n")
    expect(page.locator("#echo-upload [data-problem]")).to_contain_text("“user” is missing")


def test_columns_can_be_changed_and_a_double_click_judges_the_file_once(page, lav, provider):
    choose(page, lav, f"Said,Reply,Mine\nOnce,{PLAIN},{BEST}")
    page.get_by_label("Said", exact=True).select_option(label="What the person said")
    expect(page.get_by_text("1 row can be used")).to_be_visible()
    page.get_by_label("Mine").select_option(label="Reply")
    assert provider.candidate_calls == []
    page.get_by_role("button", name="Judge file").dblclick()
    expect(page.locator(".echo-rows")).to_contain_text(BEST)
    assert len(provider.candidate_calls) == 2


def test_double_clicks_pay_once_and_a_redo_outlives_a_reload(page, lav, provider):
    page.goto(f"{lav.url}/judge/")
    page.get_by_label("What the person said").fill("Hello")
    page.get_by_label("Reply C1").fill(PLAIN)
    page.get_by_role("button", name="Judge replies").dblclick()
    page.get_by_role("button", name="Redo these stages").dblclick()
    expect(page.locator(".echo-redo .winner")).to_contain_text(REWRITE)
    reply(page, "C1v2").get_by_role("button", name="Redo this stage").click()
    expect(reply(page, "C1v3").locator(".echo-total")).to_be_visible()
    page.reload()
    expect(page.locator(".echo-redo")).to_have_count(2)
    expect(reply(page, "C1v3")).to_contain_text(REWRITE)
    assert len(provider.candidate_calls) == 1 + 2 + 2


def test_an_example_asks_before_it_replaces_typed_text(page, lav):
    said = page.get_by_label("What the person said")
    page.goto(f"{lav.url}/judge/")
    said.fill("My own words")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Load an example").click()
    page.reload()
    expect(said).to_have_value("My own words")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Load an example").click()
    expect(said).to_have_value(re.compile("flat voice"))
    page.get_by_role("button", name="中文示例").click()
    expect(said).to_have_value(re.compile("声音发紧"))


def test_retry_asks_again_only_about_the_reply_that_failed(page, lav, provider):
    provider.candidates = lambda call: Refusal(402) if BEST in call.prompt else judge(call)
    submit(page, lav)
    expect(page.get_by_role("button", name="Retry")).to_be_visible()
    provider.reset()
    provider.candidates = judge
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".echo-reply.winner")).to_contain_text(BEST)
    assert len(provider.candidate_calls) == 1
