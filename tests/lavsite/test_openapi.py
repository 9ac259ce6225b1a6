"""Holds the API to its description: the same routes, and no field that is not described."""

import re

from jsonschema import Draft202012Validator

from lavsite.openapi.document import document
from tests.judge.scripted import CASE, judge
from tests.lavsite.places import http_paths
from tests.support.provider import Answer, Refusal
from verifier.services.live.command_reporter import REPORT_PATH

NOT_DESCRIBED = {REPORT_PATH, "/api/openapi.json"}


def closed(schemas):
    """Users' validators must allow fields that a later version adds. This one must not."""
    return {name: schema | {"additionalProperties": False} for name, schema in schemas.items()}


class CheckedApi:
    def __init__(self, lav):
        self._http = lav.http
        self._document = lav.http.get("/api/openapi.json").json()
        self._components = {"schemas": closed(self._document["components"]["schemas"])}
        self.uncalled = {(m, path) for path, each in self._document["paths"].items() for m in each}

    def __call__(self, method, path, body=None, *, status=200, query=None, **in_path):
        operation = self._document["paths"][path][method]
        response = self._http.request(method, path.format(**in_path), json=body, params=query)
        assert response.status_code == status, response.text
        if status == 200:
            self.uncalled.discard((method, path))
            assert {*in_path, *(query or ())} <= {each["name"] for each in operation["parameters"]}
            if body is not None:
                self._check(operation["requestBody"], body)
        self._check(operation["responses"]["200" if status == 200 else "default"], response.json())
        return response.json()

    def _check(self, described, value):
        schema = described["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": self._components}).validate(value)


def test_every_schema_is_valid():
    for schema in document()["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)


def test_it_describes_each_route_with_the_methods_that_it_takes(lav):
    described = {re.sub(r"{\w+}", "1", path): each for path, each in document()["paths"].items()}
    assert set(described) == {p for p in http_paths() if p.startswith("/api/")} - NOT_DESCRIBED
    for path, operations in described.items():
        assert set(lav.http.options(path).headers["allow"].lower().split(", ")) == set(operations)


def test_every_operation_takes_and_gives_what_is_described(lav, provider):
    api, session, run = CheckedApi(lav), "/api/sessions/{session_id}", "/api/runs/{run_id}"
    api("patch", "/api/settings", {"prices": {"gen": {"input": 1, "output": 2}}, "seed": None})
    api("patch", "/api/settings", {"repeats": 0}, status=400)
    api("get", "/api/settings")
    api("put", session, {"schedule": "group"}, session_id="described")
    lav.chat(headers={"X-LAV-Session": "described"})
    lav.chat(temperature=0)
    api("get", session, session_id="described")
    api("get", "/api/status", query={"session": "described"})
    api("delete", session, session_id="described")

    candidates = ["One. quality=3", "Two. quality=18"]
    selection = {"prompt": "Which?", "candidates": candidates, "criteria": "maths"}
    selected = api("post", "/api/select", selection)["run"]
    api("post", f"{run}/pick", {"candidate": 0}, run_id=selected)
    provider.candidates = [Answer(tool_calls=[("unknown", {})]), Refusal(400), Answer("Fine.")]
    lav.chat()
    patches = [f"diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+{c}\n" for c in candidates]
    assert api("post", "/api/select", {"task": "Fix x", "attempts": patches})["attempts"]
    provider.candidates = [Answer("<progress_1>7</progress_1>")]
    api("post", "/api/progress", {"task": "Fix x", "steps": ["edit x"]})
    api("post", "/api/progress", {"session": "described"})
    assert api("get", session, session_id="described")["progress"]
    provider.candidates = judge
    api("post", "/api/echo-judge", CASE)

    for listed in api("get", "/api/runs", query={"limit": 10, "origin": "all"})["runs"]:
        api("get", run, run_id=listed["id"])
    api("delete", run, run_id=selected)
    api("get", run, run_id=selected, status=404)
    assert not api.uncalled
