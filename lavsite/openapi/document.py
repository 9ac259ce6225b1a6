"""The OpenAPI description of the JSON API. The gateway's /v1 follows the providers' own."""

import re
from importlib.metadata import version
from typing import Any, NamedTuple

import msgspec
from django.http import HttpRequest

from lavsite.openapi import bodies
from verifier.core.settings.declaration import SETTINGS, Editor
from verifier.storage.history.described import NOT_IN_SUMMARY
from verifier.storage.history.filters import Filters
from verifier.web.api.endpoint import endpoint

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"


class Operation(NamedTuple):
    name: str
    request: str  # the method and the path
    summary: str
    gives: type
    takes: type | None = None
    query: tuple[str, ...] = ()


_SESSION, _RUN = "/api/sessions/{session_id}", "/api/runs/{run_id}"
_LISTING = (*Filters.base_fields, "limit", "before")
OPERATIONS = (
    Operation(
        "getStatus",
        "GET /api/status",
        "Counters, budget and problems",
        bodies.Status,
        query=("session",),
    ),
    Operation("getSettings", "GET /api/settings", "Every global setting", bodies.Settings),
    Operation(
        "changeSettings",
        "PATCH /api/settings",
        "Changes all of these settings, or none",
        bodies.Settings,
        bodies.SettingsPatch,
    ),
    Operation("getSession", f"GET {_SESSION}", "A session's settings and spend", bodies.Session),
    Operation(
        "setOverrides",
        f"PUT {_SESSION}",
        "Replaces a session's overrides",
        bodies.Session,
        bodies.Overrides,
    ),
    Operation("clearOverrides", f"DELETE {_SESSION}", "Removes its overrides", bodies.Session),
    Operation(
        "select",
        "POST /api/select",
        "Ranks your own candidates or attempts",
        bodies.Selection,
        bodies.SelectRequest,
    ),
    Operation(
        "scoreProgress",
        "POST /api/progress",
        "Scores the steps of an attempt",
        bodies.Progress,
        bodies.ProgressRequest,
    ),
    Operation("listRuns", "GET /api/runs", "Newest first", bodies.RunList, query=_LISTING),
    Operation("getRun", f"GET {_RUN}", "A whole run", bodies.Run),
    Operation("deleteRun", f"DELETE {_RUN}", "Deletes a run that has ended", bodies.Deleted),
    Operation(
        "pick",
        f"POST {_RUN}/pick",
        "Records the candidate that a person preferred",
        bodies.Picked,
        bodies.Pick,
    ),
    Operation(
        "echoJudge",
        "POST /api/echo-judge",
        "Ranks empathetic replies",
        bodies.EchoResult,
        bodies.EchoRequest,
    ),
)


@endpoint("GET")
async def serve(request: HttpRequest) -> Json:
    return document()


def document() -> Json:
    paths: dict[str, Json] = {}
    for operation in OPERATIONS:
        method, path = operation.request.split()
        paths.setdefault(path, {})[method.lower()] = _described(operation)
    return {
        "openapi": "3.1.0",
        "info": {"title": "LAV", "version": version("lav")},
        "paths": paths,
        "security": [{"bearer": []}, {"header": []}, {}],
        "components": {
            "schemas": _schemas(),
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "header": {"type": "apiKey", "in": "header", "name": "X-LAV-Token"},
            },
        },
    }


def _described(operation: Operation) -> Json:
    text = {"schema": {"type": "string"}}
    in_path = re.findall(r"{(\w+)}", operation.request)
    described: Json = {
        "operationId": operation.name,
        "summary": operation.summary,
        "parameters": [
            *({"name": name, "in": "path", "required": True, **text} for name in in_path),
            *({"name": name, "in": "query", **text} for name in operation.query),
        ],
        "responses": {
            "200": {"description": "Done", **_content(operation.gives)},
            "default": {"description": "Refused or failed", **_content(bodies.Error)},
        },
    }
    if operation.takes:
        described["requestBody"] = {"required": True, **_content(operation.takes)}
    return described


def _content(body: type) -> Json:
    reference = {"$ref": _REFERENCE.format(name=body.__name__)}
    return {"content": {"application/json": {"schema": reference}}}


def _schemas() -> Json:
    types = [body for each in OPERATIONS for body in (each.gives, each.takes) if body]
    schemas = msgspec.json.schema_components([bodies.Error, *types], ref_template=_REFERENCE)[1]
    run = schemas["Run"]["properties"]
    derived = {
        "Settings": _settings("owner"),
        "SettingsPatch": _settings("owner", nullable=True),
        "Overrides": _settings("session", nullable=True),
        "SelectRequest": _settings("session", nullable=True),
        "ProgressRequest": _settings("session", nullable=True),
        "RunSummary": {name: run[name] for name in run if name not in NOT_IN_SUMMARY},
    }
    for name, properties in derived.items():
        schemas[name]["properties"] |= properties
    return schemas


def _settings(editor: Editor, *, nullable: bool = False) -> Json:
    return {
        key: ({"anyOf": [item.kind.schema(), {"type": "null"}]} if nullable else item.kind.schema())
        | {"description": str(item.help)}
        for key, item in SETTINGS.items()
        if editor in item.editors
    }
