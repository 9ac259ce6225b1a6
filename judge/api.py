from typing import Any

from django.http import HttpRequest

from judge.judging import echo_judge
from verifier.services.runtime import get_runtime
from verifier.web.api.endpoint import endpoint, read_json


@endpoint("POST")
async def judge(request: HttpRequest) -> dict[str, Any]:
    return await echo_judge(get_runtime(), read_json(request), "api")
