"""What the model, session and key filters offer."""

from collections.abc import Iterable

from django.db import connection

from verifier.services.runtime import get_runtime
from verifier.storage.sessions.models import Session

RECENT_SESSIONS = 50


def filter_choices(model: str, session: str, key: str = "") -> dict[str, list[str]]:
    """Every model and client key, the latest sessions, and whatever the filters are set to."""
    with connection.cursor() as cursor:
        # Hops along the index from one name to the next, where DISTINCT would read every entry.
        cursor.execute(
            """
            WITH RECURSIVE seen(model) AS (
                SELECT min(model) FROM verifier_run
                UNION ALL
                SELECT (SELECT min(model) FROM verifier_run WHERE model > seen.model)
                FROM seen WHERE seen.model IS NOT NULL
            )
            SELECT model FROM seen LIMIT 200
            """
        )
        models = [name for (name,) in cursor.fetchall()]
    sessions = Session.objects.order_by("-last_seen").values_list("id", flat=True)
    return {
        "models": _offered(models, model),
        "sessions": _offered(sessions[:RECENT_SESSIONS], session),
        "client_keys": _offered(get_runtime().config.current.keys, key),
    }


def _offered(known: Iterable[str], chosen: str) -> list[str]:
    return [name for name in dict.fromkeys([*known, chosen]) if name]
