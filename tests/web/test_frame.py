import re

import pytest
from django.conf import settings
from django.test import AsyncClient
from django.views.defaults import server_error


@pytest.mark.parametrize("path", ["/settings/", "/sessions/"])
async def test_the_navigation_marks_the_current_page(runtime, async_client, path):
    page = (await async_client.get(path)).text
    assert re.findall(r'href="([^"]+)" aria-current="page"', page) == [path]


async def test_a_form_without_its_token_changes_nothing(runtime):
    client = AsyncClient(enforce_csrf_checks=True)
    response = await client.post("/settings/cards/verifier/", {"seed": "1"})
    assert response.status_code == 403
    assert "That form has expired" in response.text
    assert runtime.config.current.saved == {}


def test_the_error_page_needs_neither_request_nor_database(rf):
    assert "Something went wrong" in server_error(rf.get("/")).text


def test_the_vendored_htmx_is_the_documented_version():
    vendor = settings.ASSETS / "static" / "vendor"
    version = re.search(r'version:"([\d.]+)"', (vendor / "htmx.min.js").read_text("utf-8"))[1]
    assert f"| `htmx.org` | {version} |" in (vendor / "README.md").read_text("utf-8")
