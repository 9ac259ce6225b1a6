import asyncio
import hashlib

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.core.embedded import tiny
from verifier.core.embedded.model import EmbeddedModel
from verifier.core.embedded.status import TerminalProgress


class Hub:
    """Serves acme/tiny. Weights stop half-way while `flowing` is clear."""

    def __init__(self):
        self.files = tiny.files()
        self.flowing = asyncio.Event()
        self.flowing.set()
        self.drops = 0
        self.damages = False
        self.honours_ranges = True
        self.weight_offsets = []
        self.headers = []

    async def listing(self, request):
        self.headers.append(request.headers)
        self._reads_header = True  # each try asks for the header on a connection of its own
        entries = []
        for name, content in self.files.items():
            oid = hashlib.sha256(content).hexdigest()
            lfs = {} if name.endswith(".json") else {"lfs": {"oid": oid}}
            entries.append({"path": name, "size": len(content), "oid": oid[:40], **lfs})
        return web.json_response(entries)

    async def file(self, request):
        self.headers.append(request.headers)
        name = request.match_info["name"]
        start = request.http_range.start if self.honours_ranges else 0
        content = self.files[name][start:]
        status = 206 if self.honours_ranges else 200
        if name.endswith(".json"):
            return web.Response(body=content, status=status)
        if name.endswith(".safetensors") and self._reads_header:
            self._reads_header = False
            return web.Response(body=content, status=status)
        self.weight_offsets.append(start)
        response = web.StreamResponse(status=status, headers={"content-length": str(len(content))})
        await response.prepare(request)
        middle = len(content) // 2
        await response.write(content[: middle - 1] + b"?" if self.damages else content[:middle])
        if self.drops:
            self.drops -= 1
            request.transport.close()
            return response
        await self.flowing.wait()
        await response.write(content[middle:])
        return response


@pytest.fixture
async def hub(monkeypatch):
    hub, app = Hub(), web.Application()
    app.router.add_get("/api/models/acme/tiny/tree/main", hub.listing)
    app.router.add_get("/acme/tiny/resolve/main/{name}", hub.file)
    async with TestServer(app) as hub.server:
        monkeypatch.setenv("LAV_HUB_URL", str(hub.server.make_url("")))
        yield hub
        hub.flowing.set()


@pytest.fixture
def models(tmp_path):
    return tmp_path / "models"


@pytest.fixture
async def embed(models):
    made = []

    def embed(source="acme/tiny"):
        seen, terminal = [], TerminalProgress()

        def show(status):
            seen.append(status)
            terminal.show(status)

        made.append(EmbeddedModel(str(source), models, show))
        made[-1].seen = seen
        return made[-1]

    yield embed
    for model in made:
        await model.close()


@pytest.fixture
def tiny_gguf(tmp_path):
    return tiny.converted(tmp_path, tiny.files()).rename(tmp_path / "tiny.gguf")
