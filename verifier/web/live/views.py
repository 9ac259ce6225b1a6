import msgspec
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from verifier.core.errors import InvalidRequest
from verifier.services.live.reports import RunsUpdate
from verifier.services.runtime import get_runtime
from verifier.web.api.endpoint import endpoint


@endpoint("POST")
async def take_report(request: HttpRequest) -> dict[str, bool]:
    """Where commands such as `lav ask` report their runs."""
    try:
        report = msgspec.json.decode(request.body, type=RunsUpdate)
    except msgspec.DecodeError as error:
        raise InvalidRequest({"body": str(error)}) from error
    return {"watched": get_runtime().board.take_from_command(report)}


@require_POST
async def stop(request: HttpRequest, run_id: str) -> HttpResponse:
    await get_runtime().board.stop(run_id)
    return HttpResponse(status=204)
