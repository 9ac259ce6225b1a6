"""Pages after the switch to Chinese. Users and models write Chinese too, so English stands out."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, assert_fits
from tests.evaluation.sets import jsonl, row
from tests.judge.scripted import verdict
from tests.support.provider import Answer

ANSWERS = [f"先写一半 再写一半 quality={quality}" for quality in (5, 10, 15)]
CASE = {"user": "我还好。", "candidates": ["别想太多。", "听着不太像还好。"]}
ENGLISH_PHRASE = re.compile(r"\b[A-Za-z]+ [a-z]{2,} [a-z]{2,}\b")


@pytest.fixture
def page(new_page, lav):
    page = new_page(viewport=PHONE)
    page.goto(lav.url)
    page.get_by_role("button", name="简体中文").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("试验场")
    page.wait_for_load_state()
    return page


def assert_chinese(page, part="body"):
    assert ENGLISH_PHRASE.findall(page.locator(part).first.inner_text()) == []
    assert_fits(page)


def choose_file(field, rows):
    field.set_input_files({"name": "数据.jsonl", "mimeType": "text/plain", "buffer": jsonl(rows)})


def test_every_page_is_in_chinese(page, start_lav, provider):
    lav = start_lav()  # the shared server's history holds other tests' English
    provider.candidates = ANSWERS
    run = lav.chat("哪个最好？", headers={"X-LAV-Session": "s1"}).headers["x-lav-run"]
    lav.chat("只要一个", temperature=0)
    page.expect_errors("404")
    for path, words in {
        "/runs/": "透传的请求",
        f"/runs/{run}/": "时间线",
        "/sessions/": "开启（继承）",
        "/judge/": "对方说的话",
        "/eval/": "新建评测",
        "/insights/": "验证器健康状况",
        "/insights/review/": "哪个回答最好？",
        "/settings/": "预算与价格",
        "/nowhere/": "页面不存在",
    }.items():
        page.goto(lav.url + path)
        expect(page.locator("main")).to_contain_text(words)
        assert_chinese(page)


def test_a_card_is_in_chinese_while_it_is_edited(page, lav):
    page.goto(f"{lav.url}/settings/")
    page.get_by_role("button", name="LLM-as-a-Verifier").click()
    card = page.locator("form", has=page.locator("[name=numCandidates]"))
    card.get_by_text("全部设置").click()
    card.locator("[name=numCandidates]").fill("5")
    for words in ("未保存", "已覆盖", "恢复默认", "放弃修改"):
        expect(card.get_by_text(words, exact=True).filter(visible=True)).to_have_count(1)
    card.locator("[name=numCandidates]").fill("99")
    expect(card).to_contain_text("必须是 0 到 16 之间的整数。")


def test_a_live_run_is_in_chinese_from_start_to_end(page, provider):
    hold = threading.Event()
    provider.candidates = [Answer(text, hold=hold) for text in ANSWERS]
    page.get_by_label("你的消息").fill("哪个最好？")
    page.get_by_role("button", name="发送").click()
    run = page.locator(".run", has_text="先写一半").first
    try:
        expect(run.locator(".candidate.streaming")).to_contain_text(["生成中"] * 3)
    finally:
        hold.set()
    expect(run.locator(".candidate.winner")).to_contain_text("胜出")
    expect(run).to_contain_text("调用验证器")
    assert_chinese(page, ".run:has(.winner):has-text('先写一半')")


def test_an_evaluation_and_its_bad_rows_are_in_chinese(page, lav):
    page.goto(f"{lav.url}/eval/")
    rows = [row("问题", ("对", 18, True), ("错", 12, False)), {"prompt": "没有候选"}]
    choose_file(page.get_by_label("文件", exact=True), rows)
    expect(page.locator("#columns")).to_be_visible()
    page.get_by_role("button", name="开始").click()
    expect(page.locator("#state")).to_have_text("已完成")
    expect(page.locator("main")).to_contain_text("第 2 行：缺少“answer”。")
    assert_chinese(page)


def test_a_judged_file_and_its_bad_rows_are_in_chinese(page, lav, provider):
    provider.candidates = json.dumps(verdict(4, 3, 3, 3, 1))
    page.goto(f"{lav.url}/judge/")
    page.get_by_role("tab", name="上传文件").click()
    choose_file(page.get_by_label("文件", exact=True), [CASE, CASE | {"user": " "}])
    expect(page.locator(".file-columns")).to_be_visible()
    page.get_by_role("button", name="评判文件").click()
    expect(page.locator("main")).to_contain_text("哪个阶段最常出问题")
    expect(page.locator("main")).to_contain_text("“user”为空。")
    assert_chinese(page)
