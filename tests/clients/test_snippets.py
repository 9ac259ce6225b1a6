import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.needs import missing
from tests.support.provider import BEST_ANSWER
from verifier.core.routes.route import Route
from verifier.web.playground.clients.snippets import snippets

DOCS = Path(__file__).parents[2] / "docs" / "clients.md"
ODD_MODEL = """it's "$(echo odd)" \\ 模型"""


def by_name(*arguments):
    return {snippet.name: snippet for snippet in snippets(*arguments)}


def test_the_docs_show_every_snippet_as_it_is():
    page = DOCS.read_text(encoding="utf-8")
    for snippet in snippets("http://127.0.0.1:8787", "ROUTE", "MODEL", False):
        assert f"## {snippet.name}\n" in page
        assert f"```{snippet.language}\n{snippet.code}\n```" in page, snippet.name


@pytest.mark.parametrize("name", ["OpenAI SDK", "Anthropic SDK", "curl"])
def test_a_snippet_runs_as_it_is_with_no_key_set(lav, provider, tmp_path, name):
    snippet = by_name(lav.url, "upstream", ODD_MODEL, False)[name]
    if name == "curl" and not shutil.which("curl"):
        missing("curl is not installed")
    done = subprocess.run(
        [sys.executable if snippet.language == "python" else "sh", "-c", snippet.code],
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert BEST_ANSWER in done.stdout, done.stderr
    assert provider.candidate_calls[0].body["model"] == ODD_MODEL


@pytest.mark.parametrize("needs_token", [True, False])
def test_any_model_name_stays_text_in_a_configuration(needs_token):
    made = by_name("http://localhost:1/", "r", ODD_MODEL, needs_token)
    assert tomllib.loads(made["Codex"].code)["model"] == ODD_MODEL
    assert json.loads(made["opencode"].code)["model"] == f"lav/{ODD_MODEL}"
    assert f"ANTHROPIC_MODEL={ODD_MODEL}" in shlex.split(
        made["Claude Code"].code.replace("\\\n", "")
    )
    assert all(("LAV_TOKEN" in snippet.code) is needs_token for snippet in made.values())


def test_claude_codes_tiers_go_to_the_model_unless_the_route_maps_them():
    route = Route(name="r", model_map={"*haiku*": "small"})
    code = by_name("http://localhost:1/", "r", "big", False, route.mapped)["Claude Code"].code
    assert ("ANTHROPIC_DEFAULT_SONNET_MODEL=big" in code, "HAIKU" in code) == (True, False)
    assert (
        "DEFAULT" not in by_name("http://localhost:1/", "r", "claude-x", False)["Claude Code"].code
    )
