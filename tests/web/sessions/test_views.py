import re
from datetime import timedelta

from asgiref.sync import sync_to_async
from django.utils import timezone

from verifier.storage.sessions.models import Session
from verifier.web.sessions.views import PAGE_SIZE


async def seen(session, minutes_ago=0, **fields):
    last_seen = timezone.now() - timedelta(minutes=minutes_ago)
    await Session.objects.acreate(id=session, last_seen=last_seen, **fields)


async def listed(client, **query):
    return [row.session.id for row in (await client.get("/sessions/", query)).context["rows"]]


async def test_with_no_sessions_the_page_says_how_to_name_one(runtime, async_client):
    assert "X-LAV-Session" in (await async_client.get("/sessions/")).text


async def test_sessions_still_to_come_are_listed_before_the_most_recent(runtime, async_client):
    await seen("old", 9)
    await seen("new")
    for session in ("old", "awaited"):
        await sync_to_async(runtime.config.save_session)(session, {"seed": 1})
    assert await listed(async_client) == ["awaited", "new", "old"]


async def test_search_finds_ids_clients_and_subagents(runtime, async_client):
    await seen("root", client="codex")
    await seen("child", 1, parent="root")
    assert await listed(async_client, q="CODEX") == ["root"]
    assert await listed(async_client, q="root") == ["root", "child"]
    assert await listed(async_client, q="%") == []


async def test_older_sessions_are_on_the_next_page(runtime, async_client):
    for age in range(PAGE_SIZE + 1):
        await seen(f"s{age}", age)
    assert await listed(async_client, page=2) == [f"s{PAGE_SIZE}"]
    assert len(await listed(async_client, page="x")) == PAGE_SIZE


async def test_each_value_names_its_layer(runtime, async_client):
    await seen("child", parent="root")
    await sync_to_async(runtime.config.save_settings)({"seed": 1, "pivots": 1, "repeats": 1})
    await sync_to_async(runtime.config.save_session)("root", {"seed": 2, "pivots": 2})
    await sync_to_async(runtime.config.save_session)("child", {"seed": 3})
    page = (await async_client.get("/sessions/?id=child")).text
    layers = dict(re.findall(r'>([\w ]+)</label>\s*<span class="pill[^>]*>([^<]+)', page))
    assert [layers[label] for label in ("Seed", "Pivots", "Repeats", "Candidates")] == [
        "Overridden",
        "From parent session",
        "From global settings",
        "Default",
    ]


async def test_an_id_in_the_path_may_hold_slashes(runtime, async_client):
    response = await async_client.get("/sessions/a/b/")
    assert response.url == "/sessions/?id=a%2Fb"


async def test_a_save_changes_that_session_alone(runtime, async_client):
    await async_client.post("/settings/session/?id=a%2Fb", {"enabled": "true", "seed": ""})
    assert runtime.config.current.overrides == {"a/b": {"enabled": True}}
    assert runtime.config.current.saved == {}


async def test_an_impossible_id_is_refused_with_the_reason(runtime, async_client):
    response = await async_client.post(f"/settings/session/?id={'s' * 201}", {"seed": "1"})
    assert response.status_code == 422
    assert "at most 200 characters" in response.text
