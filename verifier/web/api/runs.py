"""History for scripts."""

from typing import Any

from channels.db import database_sync_to_async
from django.http import HttpRequest

from verifier.core.errors import InvalidRequest, NotFound
from verifier.core.runs.record import RunRecord
from verifier.services.picks import StillRunning, record_pick
from verifier.services.runtime import get_runtime
from verifier.storage.history.deletion import delete_chosen
from verifier.storage.history.described import describe, summarize
from verifier.storage.history.filters import Filters
from verifier.storage.history.paging import page_of
from verifier.storage.history.rows import outlines_of
from verifier.storage.keys.requester import Forbidden, current_key
from verifier.web.api.endpoint import endpoint, read_json


@endpoint("GET")
async def runs(request: HttpRequest) -> dict[str, Any]:
    await get_runtime().recorder.flush()
    return await database_sync_to_async(_listing)(request)


@endpoint("GET", "DELETE")
async def run(request: HttpRequest, run_id: str) -> dict[str, Any]:
    record = await _find(run_id)
    if request.method == "GET":
        return describe(record, get_runtime().config.current.prices)
    if record.outcome == "running":
        raise StillRunning("This run is still going. Delete it when it has ended.")
    return {"deleted": await database_sync_to_async(delete_chosen)([run_id])}


@endpoint("POST")
async def pick(request: HttpRequest, run_id: str) -> dict[str, Any]:
    record, body = await _find(run_id), read_json(request)
    if current_key() not in ("", record.client_key):
        raise Forbidden("A client key may give feedback only on its own runs.")
    problems = {field: "No such field." for field in body if field != "candidate"}
    if "candidate" not in body:
        problems["candidate"] = "Give an index from 0, or null to take the pick back."
    if problems:
        raise InvalidRequest(problems)
    await record_pick(record, body["candidate"])
    return {"id": record.id, "user_pick": record.user_pick}


async def _find(run_id: str) -> RunRecord:
    record = await get_runtime().find_run(run_id)
    if record is None:
        raise NotFound("No run has this id. It may have been deleted.")
    return record


def _listing(request: HttpRequest) -> dict[str, Any]:
    prices = get_runtime().config.current.prices
    page = page_of(Filters(request.GET).runs(), request.GET)
    following = None
    if page.older:
        query = request.GET.copy()
        query.pop("after", None)
        query["before"] = page.older
        following = request.build_absolute_uri(f"{request.path}?{query.urlencode()}")
    summaries = [summarize(record, prices) for record in outlines_of(page.runs)]
    return {"runs": summaries, "next": following}
