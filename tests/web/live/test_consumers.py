import json
from contextlib import asynccontextmanager

from asgiref.testing import ApplicationCommunicator
from channels.routing import URLRouter

from tests.services.live.runs import begin, write
from verifier.core.embedded.status import ModelStatus
from verifier.web.live.routing import websocket_urlpatterns


class Socket(ApplicationCommunicator):
    async def say(self, text):
        await self.send_input({"type": "websocket.receive", "text": text})

    async def changes(self):
        return json.loads((await self.receive_output(20))["text"])

    async def next_changes(self):
        await self.say('{"drawn": true}')
        return await self.changes()


@asynccontextmanager
async def connected(path, query=""):
    scope = {"type": "websocket", "path": path, "query_string": query.encode()}
    socket = Socket(URLRouter(websocket_urlpatterns), scope)
    await socket.send_input({"type": "websocket.connect"})
    assert (await socket.receive_output(20))["type"] == "websocket.accept"
    yield socket
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(20)


async def test_a_browser_gets_nothing_more_until_it_has_drawn(runtime):
    run = begin(runtime)
    write(run, 0, "a")
    async with connected("/ws/runs", "feed=") as socket:
        await socket.changes()
        for letter in "bcd":
            write(run, 0, letter)
            assert await socket.receive_nothing(0.06)
        assert [change[-1] for change in await socket.next_changes()] == ["bcd"]


async def test_the_board_is_watched_only_while_a_page_is_open(runtime):
    async with connected("/ws/runs", "feed=") as socket:
        await socket.changes()
        assert runtime.board.watched
    assert not runtime.board.watched


async def test_a_page_without_a_feed_gets_only_the_runs_that_it_follows(runtime):
    wanted, _ = begin(runtime), begin(runtime)
    async with connected("/ws/runs", "lang=no-such") as socket:
        await socket.say(json.dumps({"follow": [wanted.record.id]}))
        assert [change[:2] for change in await socket.changes()] == [["card", wanted.record.id]]


async def test_cards_are_drawn_in_the_pages_language(runtime):
    begin(runtime)
    async with connected("/ws/runs", "feed=&lang=zh-hans") as socket:
        card = (await socket.changes())[1][2]
    assert "Standings" not in card and 'class="standings"' in card


async def test_a_message_that_is_not_understood_closes_the_socket(runtime):
    async with connected("/ws/runs") as socket:
        await socket.say('{"follow": 7}')
        assert (await socket.receive_output(20))["type"] == "websocket.close"


async def test_the_strip_follows_a_download_and_problems(runtime):
    async with connected("/ws/status") as socket:
        assert [name for name, _ in await socket.changes()] == ["counters", "notices"]
        runtime.local.status = ModelStatus("downloading", "Smol", 855_000_000, 3_420_000_000)
        runtime.problems.report("disk", "The <disk> is full.")
        ((name, html),) = await socket.next_changes()
    assert name == "notices"
    assert "Downloading Smol" in html and "25% of 3.42 GB" in html
    assert "The &lt;disk&gt; is full." in html
