import csv

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import escape

from tests.evaluation.sets import begin, evaluate, jsonl, pairs
from tests.support.provider import judge_by_quality
from verifier.evaluation.output import as_text


async def start(client, data, headers=None, **fields):
    file = SimpleUploadedFile("rows.jsonl", data)
    return await client.post("/eval/start/", {"file": file, **fields}, headers=headers)


async def test_a_files_problem_is_told_in_the_language_of_the_page(runtime, async_client):
    english = await start(async_client, b"")
    chinese = await start(async_client, b"", {"Accept-Language": "zh-hans"})
    assert "no rows" in english.text
    assert (chinese.status_code, chinese.text.isascii()) == (400, False)


@pytest.mark.parametrize(
    ("fields", "said"),
    [({"sample": "0"}, "Rows: "), ({"seed": "-1"}, "Seed: "), ({"schedule": "x"}, "Schedule: ")],
)
async def test_a_bad_field_is_named(runtime, async_client, provider, fields, said):
    response = await start(async_client, jsonl(pairs(1)), **fields)
    assert (response.status_code, provider.calls) == (400, [])
    assert said in response.text


async def test_stored_errors_are_translated_when_shown(
    runtime, async_client, provider, monkeypatch
):
    provider.verifier = "Hm."
    report = await evaluate(runtime, [*pairs(1), {"prompt": "Q", "candidates": ["a", ""]}])
    monkeypatch.setattr("verifier.core.failure._", "译文 {}".format)
    page = await async_client.get(f"/eval/{report['id']}/")
    for error in (report["first_error"], report["bad_rows"][0]["message"]):
        assert f"译文 {escape(error)}" in page.text


async def test_a_verifier_with_no_verdict_is_not_called_close(runtime, async_client, provider):
    provider.verifier = lambda c: "Hm." if c.body["model"] == "mute" else judge_by_quality(c)
    report = await evaluate(runtime, pairs(3), verifiers=["sharp", "mute"])
    page = (await async_client.get(f"/eval/{report['id']}/")).text
    assert "No verdict was read" in page
    assert "Too close" not in page + "".join(as_text(report))


async def test_downloads_list_bad_and_unfinished_rows(runtime, async_client):
    runner = await begin(runtime, [pairs(1)[0] | {"id": "a"}, {"id": "b", "prompt": ""}])
    sheet = await async_client.get(f"/eval/{runner.batch.id}/rows.csv")
    lines = csv.DictReader(sheet.content.decode("utf-8-sig").splitlines())
    assert [(line["id"], line["outcome"]) for line in lines] == [("a", "unfinished"), ("b", "bad")]
    report = (await async_client.get(f"/eval/{runner.batch.id}/results.json")).json()
    assert report["unfinished_rows"] == [{"line": 1, "id": "a"}]


async def test_an_unknown_variant_changes_no_setting(runtime, async_client):
    report = await evaluate(runtime, pairs(1))
    response = await async_client.post(f"/eval/{report['id']}/apply/", {"variant": "2"})
    assert (response.status_code, runtime.config.current.saved) == (400, {})


async def test_an_odd_filter_or_page_shows_the_rows_anyway(runtime, async_client):
    report = await evaluate(runtime, pairs(1))
    response = await async_client.get(f"/eval/{report['id']}/?show=x&page=-3")
    assert "Question 0" in response.text
    assert (await async_client.get("/eval/missing/")).status_code == 404
