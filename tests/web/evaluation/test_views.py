import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.evaluation.sets import evaluate, jsonl, pairs


async def start(client, data, headers=None, **fields):
    file = SimpleUploadedFile("rows.jsonl", data)
    return await client.post("/eval/start/", {"file": file, **fields}, headers=headers)


async def test_a_files_problem_is_told_in_the_language_of_the_page(runtime, async_client):
    english = await start(async_client, b"")
    chinese = await start(async_client, b"", {"Accept-Language": "zh-hans"})
    assert "no rows" in english.text
    assert (chinese.status_code, chinese.text.isascii()) == (422, False)


@pytest.mark.parametrize(
    ("fields", "said"),
    [({"sample": "0"}, "Rows: "), ({"seed": "-1"}, "Seed: "), ({"schedule": "x"}, "Schedule: ")],
)
async def test_a_bad_field_is_named(runtime, async_client, provider, fields, said):
    response = await start(async_client, jsonl(pairs(1)), **fields)
    assert (response.status_code, provider.calls) == (422, [])
    assert said in response.text


async def test_an_unknown_variant_changes_no_setting(runtime, async_client):
    report = await evaluate(runtime, pairs(1))
    response = await async_client.post(f"/eval/{report['id']}/apply/", {"variant": "2"})
    assert (response.status_code, runtime.config.current.saved) == (400, {})


async def test_an_odd_filter_or_page_shows_the_rows_anyway(runtime, async_client):
    report = await evaluate(runtime, pairs(1))
    response = await async_client.get(f"/eval/{report['id']}/?show=x&page=-3")
    assert "Question 0" in response.text
    assert (await async_client.get("/eval/missing/")).status_code == 404
