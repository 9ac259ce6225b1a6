"""The status strip: the counters, and whatever needs attention."""

from datetime import UTC, datetime, timedelta
from typing import Any

from verifier.services.runtime import Runtime
from verifier.services.status import read_status

#: Each is a template in templates/live/, and the id of the element that holds it.
STRIP_PARTS = ("counters", "notices")
#: The last error stays until the next one, but after this long it loses its colour.
ALARMING_FOR = timedelta(minutes=15)


async def strip_context(runtime: Runtime) -> dict[str, Any]:
    status = await read_status(runtime)
    failed_at = status["lastErrorAt"] and datetime.fromisoformat(status["lastErrorAt"])
    return {
        "status": status,
        "failed_at": failed_at,
        "failed_lately": failed_at and datetime.now(UTC) - failed_at < ALARMING_FOR,
        "model": runtime.local.status,
    }
