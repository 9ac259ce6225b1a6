"""Pages of runs. A page starts from a run, not from a number, so new runs shift nothing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest
from verifier.core.settings.kinds import Integer
from verifier.storage.history.models import StoredRun

PAGE_SIZE = 50
_SIZES = Integer(1, 500)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_CURSOR = re.compile(r"([0-9]{1,17})-(\w{1,32})")


@dataclass(frozen=True)
class Page:
    runs: list[StoredRun]
    older: str | None  # the `before` of the next page
    newer: str | None  # the `after` of the previous page


def page_of(runs: QuerySet[StoredRun], query: Mapping[str, Any]) -> Page:
    """`runs` is newest first. `query` may hold `limit`, and `before` or `after`."""
    try:
        size = _SIZES.clean(_SIZES.parse(query.get("limit") or str(PAGE_SIZE)))
    except ValueError as error:
        raise InvalidRequest({"limit": str(error)}) from None
    if query.get("after"):
        rows = list(runs.filter(_beyond(query, "after")).reverse()[: size + 1])
        if len(rows) > size:
            rows = rows[:size][::-1]
            return Page(rows, older=cursor_of(rows[-1]), newer=cursor_of(rows[0]))
    elif query.get("before"):
        rows = list(runs.filter(_beyond(query, "before"))[: size + 1])
        older = cursor_of(rows[size - 1]) if len(rows) > size else None
        return Page(rows[:size], older, newer=cursor_of(rows[0]) if rows else query["before"])
    rows = list(runs[: size + 1])
    return Page(rows[:size], cursor_of(rows[size - 1]) if len(rows) > size else None, newer=None)


def up_to(runs: QuerySet[StoredRun], query: Mapping[str, Any]) -> QuerySet[StoredRun]:
    """Leaves out the runs that are newer than the cursor `up_to`: nobody has seen those yet."""
    return runs.exclude(_beyond(query, "up_to"))


def cursor_of(run: StoredRun) -> str:
    return f"{(run.created - _EPOCH) // _MICROSECOND}-{run.id}"


def _beyond(query: Mapping[str, Any], side: str) -> Q:
    cursor = _CURSOR.fullmatch(query[side])
    if cursor is None:
        raise InvalidRequest({side: _("Must come from a link to another page.")})
    created = _EPOCH + int(cursor[1]) * _MICROSECOND
    if side == "before":
        return Q(created__lte=created) & ~Q(created=created, id__gte=cursor[2])
    return Q(created__gte=created) & ~Q(created=created, id__lte=cursor[2])
