from django.db import OperationalError


async def test_a_change_that_cannot_be_stored_says_so(runtime, async_client, monkeypatch):
    def locked(changes):
        raise OperationalError("database is locked")

    monkeypatch.setattr(runtime.config, "save_settings", locked)
    response = await async_client.patch("/api/settings", {"repeats": 1}, "application/json")
    assert response.status_code == 503
    assert "database is locked" in response.json()["error"]["message"]
