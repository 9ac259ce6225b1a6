from typing import Any

from channels.db import database_sync_to_async
from django.http import HttpRequest, HttpResponse

from verifier.services.progress import progress_given
from verifier.services.runtime import get_runtime
from verifier.services.select import select_given
from verifier.services.status import read_status, session_state
from verifier.storage.keys.requester import own_session
from verifier.web.api.endpoint import endpoint, json_response, read_json


@endpoint("GET")
async def status(request: HttpRequest) -> dict[str, Any]:
    return await read_status(get_runtime(), request.GET.get("session", ""))


@endpoint("GET", "PATCH")
async def settings(request: HttpRequest) -> dict[str, Any]:
    config = get_runtime().config
    if request.method == "PATCH":
        await database_sync_to_async(config.save_settings)(read_json(request))
    return config.current.values()


@endpoint("GET", "PUT", "DELETE")
async def session(request: HttpRequest, session_id: str) -> dict[str, Any]:
    runtime, session_id = get_runtime(), own_session(session_id)
    if request.method != "GET":
        overrides = read_json(request) if request.method == "PUT" else {}
        save = database_sync_to_async(runtime.config.save_session)
        await save(session_id, overrides, replace_all=True)
    return await session_state(runtime, session_id)


@endpoint("POST")
async def select(request: HttpRequest) -> HttpResponse:
    return _of_a_run(await select_given(get_runtime(), read_json(request), "api"))


@endpoint("POST")
async def progress(request: HttpRequest) -> HttpResponse:
    return _of_a_run(await progress_given(get_runtime(), read_json(request), "api"))


def _of_a_run(result: dict[str, Any]) -> HttpResponse:
    response = json_response(result)
    response["X-LAV-Run"] = result["run"]
    return response
