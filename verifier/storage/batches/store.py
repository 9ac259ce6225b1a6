"""The rows of batches, and the lease that lets only one process at a time pay for them."""

import hashlib
import secrets
from collections.abc import Collection
from typing import Any, TypeVar

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from verifier.core.errors import LavError
from verifier.storage.batches.models import Batch
from verifier.storage.history.owners import SILENCE, has_exited, this_process

T = TypeVar("T")


class CannotStart(LavError):
    status = 409
    code = "cannot_start"


class AlreadyRunning(CannotStart):
    def __init__(self, batch_id: str) -> None:
        super().__init__(detail=_("This file is already being worked on."))
        self.batch_id = batch_id


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:32]


def rows_of(batch: Batch) -> QuerySet[Any]:
    return batch.rows.order_by("index")


def open_examples(batch: Batch, kind: type[T]) -> dict[int, T]:
    """By index, for the rows that are not final."""
    stored = dict(rows_of(batch).exclude(state="final").values_list("index", "example"))
    if None in stored.values():
        raise CannotStart(
            detail=_("Its content is not stored. Give the same file again to resume it.")
        )
    return {index: msgspec.convert(example, kind) for index, example in stored.items()}


def results_of(batch: Batch, kind: type[T]) -> dict[int, T]:
    """By index, for the rows that have one."""
    stored = rows_of(batch).exclude(state="waiting").values_list("index", "result")
    return {index: msgspec.convert(result, kind) for index, result in stored}


def save_result(batch: Batch, index: int, result: object, *, is_final: bool) -> None:
    batch.rows.filter(index=index).update(
        result=result, state="final" if is_final else "provisional"
    )


def forget_content(batch: Batch, indexes: Collection[int]) -> None:
    """For rows whose runs were deleted. They keep their figures."""
    batch.rows.filter(index__in=indexes).update(name="", title="", example=None)


def state_of(batch: Batch) -> str:
    """A batch whose process died has stopped, whatever its row says."""
    if batch.state not in ("running", "stopping"):
        return batch.state
    silent = not batch.heartbeat or batch.heartbeat < timezone.now() - SILENCE
    return "stopped" if silent or has_exited(batch.owner) else "running"


@transaction.atomic
def claim(batch: Batch) -> None:
    stored = _stored(batch).select_for_update()
    if any(state_of(current) == "running" for current in stored):
        raise AlreadyRunning(batch.pk)
    lease = secrets.token_hex(8)
    stored.update(
        state="running",
        error="",
        failure=None,
        owner=this_process(),
        lease=lease,
        heartbeat=timezone.now(),
    )
    batch.lease = lease


def renew(batch: Batch) -> bool:
    """False once it was stopped or deleted, from whichever process."""
    leased = _stored(batch).filter(lease=batch.lease, state="running")
    return bool(leased.update(heartbeat=timezone.now()))


def release(batch: Batch) -> None:
    leased = _stored(batch).filter(lease=batch.lease)
    leased.update(state=batch.state, error=batch.error, failure=batch.failure)


def stop(batch: Batch) -> None:
    _stored(batch).filter(state="running").update(state="stopping")


def _stored(batch: Batch) -> QuerySet[Batch]:
    return type(batch)._default_manager.filter(pk=batch.pk)
