from judge import batch_views
from judge.judgment import BATCH_KIND
from verifier.core.runs.run import new_record


async def test_a_file_that_ends_while_its_rows_are_read_is_asked_for_again(
    runtime, async_client, monkeypatch
):
    record, read_rows = new_record("dashboard", kind=BATCH_KIND), batch_views._rows

    def read_as_it_ends(*arguments):
        rows = read_rows(*arguments)
        record.outcome = "selected"
        return rows

    monkeypatch.setattr(batch_views, "_rows", read_as_it_ends)
    with runtime.engine.open_run(record):
        response = await async_client.get(f"/judge/files/{record.id}/")
    assert "every 2s" in response.text
